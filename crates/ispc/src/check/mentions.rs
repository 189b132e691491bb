//! Notes what each name in the user's text stands for, if an editor has asked.

use abreast_base::{Span, Symbol};
use rustc_hash::FxHashMap;

use super::Checker;
use super::names::{Callee, Entity};
use crate::index::{CURSOR, Index, Kind, Mention};
use crate::syntax::ast::Name;
use crate::types::{Member, Type};

#[derive(Default)]
pub struct Notes {
    /// A later note of one place is more exact.
    mentions: Vec<(Name, Meaning)>,
    choices: Vec<(Name, Meaning)>,
    is_member_wanted: bool,
    type_places: FxHashMap<Symbol, Span>,
}

/// The place of a function or a global is known only at the end, since it may be declared several times.
enum Meaning {
    Placed(Kind, Span, Type),
    Entity(Entity),
}

impl Checker<'_> {
    pub fn start_index(&mut self) {
        self.notes = Some(Notes::default());
    }

    fn own_notes(&mut self) -> Option<&mut Notes> {
        self.notes.as_mut().filter(|_| !self.context.in_library)
    }

    fn meaning(&self, name: Symbol, entity: &Entity) -> Meaning {
        match entity {
            &Entity::Local(local) => {
                let variable = &self.context.body.locals[local];
                Meaning::Placed(Kind::Local, variable.span, variable.ty.clone())
            }
            Entity::Type(ty) => {
                let place = self.notes.as_ref().and_then(|it| it.type_places.get(&name).copied());
                Meaning::Placed(Kind::Type, place.unwrap_or_default(), ty.clone())
            }
            Entity::Value(value) => Meaning::Placed(Kind::Constant, value.span, value.ty.clone()),
            other => Meaning::Entity(other.clone()),
        }
    }

    pub(super) fn note_mention(&mut self, name: Name, entity: &Entity) {
        let meaning = self.own_notes().is_some().then(|| self.meaning(name.text, entity));
        if let (Some(meaning), Some(notes)) = (meaning, &mut self.notes) {
            notes.mentions.push((name, meaning));
        }
    }

    pub(super) fn note_declaration(&mut self, name: Name, entity: &Entity) {
        if let (Entity::Type(_), Some(notes)) = (entity, self.own_notes()) {
            notes.type_places.insert(name.text, name.span);
        }
        self.note_mention(name, entity);
    }

    pub(super) fn note_callee(&mut self, name: Name, callee: Callee) {
        if self.own_notes().is_some() {
            self.note_mention(name, &Entity::Functions(vec![callee].into()));
        }
    }

    /// `ty` is the member's in the struct at hand.
    pub(super) fn note_member(&mut self, span: Span, member: &Member, ty: &Type) {
        if let Some(notes) = self.own_notes() {
            notes
                .mentions
                .push((Name { text: member.name, span }, Meaning::Placed(Kind::Member, member.span, ty.clone())));
        }
    }

    /// The members of a struct, if `name` is the cursor.
    pub(super) fn offer_members(&mut self, name: Symbol, ty: &Type) {
        let (Some(notes), Some(body), CURSOR) = (self.own_notes(), ty.body(), name.as_str()) else { return };
        let choice = |it: &Member| {
            (Name { text: it.name, span: it.span }, Meaning::Placed(Kind::Member, it.span, ty.member(it)))
        };
        (notes.choices, notes.is_member_wanted) = (body.members.iter().map(choice).collect(), true);
    }

    /// The names in sight, if `name` is the cursor.
    pub(super) fn offer_names(&mut self, name: Symbol) {
        let choices = (name == CURSOR).then(|| self.names_in_sight());
        if let (Some(choices), Some(notes)) = (choices, self.own_notes()) {
            notes.choices = choices;
        }
    }

    fn names_in_sight(&self) -> Vec<(Name, Meaning)> {
        let inner = self.context.scopes.names().filter_map(|name| Some((name, self.context.scopes.get(name)?)));
        let outer =
            self.file.iter().map(|(&name, entity)| (name, entity)).filter(|it| self.context.scopes.get(it.0).is_none());
        inner.chain(outer).map(|(text, entity)| (Name { text, span: Span::NONE }, self.meaning(text, entity))).collect()
    }

    pub fn into_index(mut self) -> Index {
        self.check_pending();
        let at_end = self.names_in_sight();
        let Notes { mentions, choices, is_member_wanted, .. } = self.notes.take().unwrap_or_default();
        let resolve =
            |notes: Vec<_>| notes.into_iter().filter_map(|(name, it)| self.resolved(name, it)).collect::<Vec<_>>();
        let mut mentions = resolve(mentions);
        mentions.reverse();
        // The names of one macro's body share a place.
        mentions.sort_by_key(|it| (it.span, it.name));
        mentions.dedup_by_key(|it| (it.span, it.name));
        let choices = resolve(if choices.is_empty() && !is_member_wanted { at_end } else { choices });
        Index { mentions, choices, is_member_wanted }
    }

    fn resolved(&self, Name { text: name, span }: Name, meaning: Meaning) -> Option<Mention> {
        let (kind, definition, declaration) = match meaning {
            Meaning::Placed(Kind::Type, place, ty) => (Kind::Type, place, ty.to_string()),
            Meaning::Placed(kind, place, ty) => (kind, place, format!("{ty} {name}")),
            Meaning::Entity(Entity::Global(global)) => {
                let variable = &self.program.globals[global].variable;
                (Kind::Global, variable.span, format!("{} {name}", variable.ty))
            }
            Meaning::Entity(Entity::Functions(callees)) => match *callees.first()? {
                Callee::Function(function) => {
                    let function = &self.program.functions[function];
                    let parameters = function.parameters.iter().map(|it| match it.name {
                        Some(name) => format!("{} {name}", it.ty),
                        None => it.ty.to_string(),
                    });
                    let parameters = parameters.collect::<Vec<_>>().join(", ");
                    (Kind::Function, function.span, format!("{} {name}({parameters})", function.signature.result))
                }
                template => (Kind::Function, self.callee_span(template), format!("template {name}")),
            },
            Meaning::Entity(_) => return None,
        };
        Some(Mention { name, span, kind, definition, declaration })
    }
}
