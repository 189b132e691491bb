//! What a name is, where it is defined and used, and its renaming.

use std::collections::HashMap;

use abreast_ispc::index::{Kind, Mention};
use lsp_types::*;

use super::analysis::Analysis;
use super::completion::KEYWORDS;
use super::text::is_in_name;

impl Analysis {
    fn mention_at(&self, position: Position) -> Option<&Mention> {
        let (_, start, offset) = self.own_offset(position)?;
        self.index
            .mentions
            .iter()
            .find(|it| (it.span.start..=it.span.end).contains(&(start + offset as u32)) && self.is_spelt(it))
    }

    /// A name in the body of a macro is mentioned where the macro is used.
    fn is_spelt(&self, mention: &Mention) -> bool {
        self.sources.text(mention.span) == mention.name.as_str()
    }

    fn same_as<'a>(&'a self, own: &'a Mention) -> impl Iterator<Item = &'a Mention> {
        self.index.mentions.iter().filter(|it| (it.definition, it.name) == (own.definition, own.name))
    }

    pub fn hover(&self, position: Position) -> Option<Hover> {
        let mention = self.mention_at(position)?;
        let mut value = format!("```ispc\n{}\n```\n", mention.declaration);
        if self.location(mention.definition).is_none() {
            value.extend(abreast_ispc::stdlib::describe(mention.name.as_str()).map(|it| it.comment));
        } else if mention.kind != Kind::Local {
            value += &crate::entries::comment_before(&self.sources, mention.definition);
        }
        Some(Hover {
            contents: HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value }),
            range: self.own_range(mention.span),
        })
    }

    pub fn definition(&self, position: Position) -> Option<Location> {
        self.location(self.mention_at(position)?.definition)
    }

    pub fn references(&self, position: Position, with_definition: bool) -> Option<Vec<Location>> {
        let all = self.same_as(self.mention_at(position)?).filter(|it| with_definition || it.span != it.definition);
        Some(all.filter_map(|it| self.location(it.span)).collect())
    }

    pub fn rename(&self, position: Position, name: &str) -> Result<WorkspaceEdit, String> {
        let own = self.mention_at(position).ok_or("there is no name here")?;
        self.location(own.definition)
            .ok_or_else(|| format!("`{}` is part of the language or its library", own.name))?;
        if !name.chars().all(is_in_name)
            || !name.starts_with(|it: char| !it.is_ascii_digit())
            || KEYWORDS.split(' ').any(|it| it == name)
        {
            return Err(format!("`{name}` is not a name"));
        }
        // A use between this name's first and last could come to mean it, or be hidden by it.
        let (first, last) = (self.same_as(own).next().map(|it| it.span), self.same_as(own).last().map(|it| it.span));
        let is_near = |it: &Mention| own.kind != Kind::Local || (first..=last).contains(&Some(it.span));
        if self
            .index
            .mentions
            .iter()
            .any(|it| it.name == name && (it.kind == Kind::Member) == (own.kind == Kind::Member) && is_near(it))
        {
            return Err(format!("`{name}` already has a meaning here"));
        }
        let mut changes = HashMap::<Url, Vec<TextEdit>>::new();
        for mention in self.same_as(own) {
            let place = self.location(mention.span).filter(|_| self.is_spelt(mention));
            let place = place.ok_or_else(|| format!("a macro uses `{}`", own.name))?;
            changes.entry(place.uri).or_default().push(TextEdit::new(place.range, name.into()));
        }
        Ok(WorkspaceEdit::new(changes))
    }

    pub fn symbols(&self) -> Vec<DocumentSymbol> {
        let symbol = |mention: &Mention| {
            let kind = match mention.kind {
                Kind::Local => return None,
                Kind::Global => SymbolKind::VARIABLE,
                Kind::Function => SymbolKind::FUNCTION,
                Kind::Type => SymbolKind::STRUCT,
                Kind::Member => SymbolKind::FIELD,
                Kind::Constant => SymbolKind::ENUM_MEMBER,
            };
            let (range, name, detail) =
                (self.own_range(mention.span)?, mention.name.to_string(), Some(mention.declaration.clone()));
            #[allow(deprecated, reason = "the struct has no other constructor")]
            Some(DocumentSymbol {
                name,
                detail,
                kind,
                tags: None,
                deprecated: None,
                range,
                selection_range: range,
                children: None,
            })
        };
        self.index.mentions.iter().filter(|it| it.span == it.definition).filter_map(symbol).collect()
    }
}
