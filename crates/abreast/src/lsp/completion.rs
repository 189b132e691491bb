//! The names that may stand at the cursor, and the signatures of the call around it.

use abreast_ispc::index::{CURSOR, Kind, Mention};
use abreast_ispc::stdlib;
use lsp_types::*;

use super::analysis::{Analysis, Document};
use super::text::{Lines, is_in_name};

pub const KEYWORDS: &str = "bool break case cdo cfor cif const continue cwhile default delete do double else enum export extern \
    false float float16 for foreach foreach_active foreach_tiled foreach_unique goto if in inline int int8 int16 int32 int64 \
    launch new noinline NULL print programCount programIndex return signed sizeof soa static struct switch sync task template \
    true typedef typename uint uint8 uint16 uint32 uint64 uniform unmasked unsigned varying void while";

/// The checker is given the text with a mark for the word at the cursor, and says what it would have known there.
pub fn complete(document: &Document, position: Position) -> Option<Vec<CompletionItem>> {
    let (before, after) = document.text.split_at(Lines::of(&document.text).offset(&document.text, position));
    let (before, after) = (before.trim_end_matches(is_in_name), after.trim_start_matches(is_in_name));
    // The statement is seldom finished.
    let (line, rest) = after.split_at(after.find(['\n', '\r']).unwrap_or(after.len()));
    let own_line = [before.rsplit(['\n', '\r']).next()?, line].concat();
    let ending = if line.trim_end().ends_with([';', '{', '}', ',']) { String::new() } else { closers(&own_line) + ";" };
    let marked = [before, CURSOR, line, &ending, rest].concat();
    let index = document.analyse(&(marked.clone() + &closers(&marked)), true)?.index;

    let item = |label: &str, kind, detail| CompletionItem {
        label: label.into(),
        kind: Some(kind),
        detail,
        ..Default::default()
    };
    let own = |it: &Mention| {
        let kind = match it.kind {
            Kind::Local | Kind::Global => CompletionItemKind::VARIABLE,
            Kind::Function => CompletionItemKind::FUNCTION,
            Kind::Type => CompletionItemKind::STRUCT,
            Kind::Member => CompletionItemKind::FIELD,
            Kind::Constant => CompletionItemKind::CONSTANT,
        };
        item(it.name.as_str(), kind, Some(it.declaration.clone()))
    };
    let is_member = before.ends_with('.') && !before.ends_with("...") || before.ends_with("->");
    let choices = index.choices.iter().filter(|it| it.name != CURSOR && is_member == index.is_member_wanted);
    let mut items: Vec<_> = choices.map(own).collect();
    if !is_member && !document.source("").is_shader() {
        let library = stdlib::units().flat_map(stdlib::Unit::provides).filter(|it| !it.starts_with("__"));
        items.extend(library.map(|name| item(&name, CompletionItemKind::FUNCTION, None)));
        items.extend(KEYWORDS.split_whitespace().map(|it| item(it, CompletionItemKind::KEYWORD, None)));
    }
    items.sort_by(|a, b| a.label.cmp(&b.label));
    items.dedup_by(|a, b| a.label == b.label);
    Some(items)
}

/// The brackets that are open at the end of some text, each with its offset and the commas after it.
fn open_brackets(text: &str) -> Vec<(char, usize, u32)> {
    let mut open: Vec<(char, usize, u32)> = Vec::new();
    for (offset, character) in text.match_indices(['(', '[', '{', ')', ']', '}', ',']) {
        match character {
            "," => open.last_mut().into_iter().for_each(|it| it.2 += 1),
            "(" => open.push((')', offset, 0)),
            "[" => open.push((']', offset, 0)),
            "{" => open.push(('}', offset, 0)),
            _ => _ = open.pop_if(|it| character.starts_with(it.0)),
        }
    }
    open
}

fn closers(text: &str) -> String {
    open_brackets(text).into_iter().rev().map(|it| it.0).collect()
}

pub fn signatures(analysis: &Analysis, position: Position) -> Option<SignatureHelp> {
    let (text, _, offset) = analysis.own_offset(position)?;
    let statement = text[..offset].rsplit([';', '{', '}']).next()?;
    let (_, bracket, commas) = open_brackets(statement).into_iter().rfind(|it| it.0 == ')')?;
    let name = statement[..bracket].trim_end().rsplit(|it| !is_in_name(it)).next()?;
    let declared = analysis
        .index
        .mentions
        .iter()
        .filter(|it| it.name == name && it.kind == Kind::Function && it.span == it.definition);
    let mut all: Vec<_> = declared.map(|it| (it.declaration.clone(), None)).collect();
    if let Some(entry) = stdlib::describe(name) {
        let comment = MarkupContent { kind: MarkupKind::Markdown, value: entry.comment };
        all.extend(entry.signatures.into_iter().map(|it| (it, Some(Documentation::MarkupContent(comment.clone())))));
    }
    let signature = |(label, documentation): (String, _)| {
        let list = label.split_once('(').and_then(|it| it.1.rsplit_once(')')).map_or("", |it| it.0);
        let parameter =
            |it: &str| ParameterInformation { label: ParameterLabel::Simple(it.into()), documentation: None };
        let parameters = Some(list.split_terminator(", ").map(parameter).collect());
        SignatureInformation { label, documentation, parameters, active_parameter: None }
    };
    let signatures: Vec<_> = all.into_iter().map(signature).collect();
    let fitting = signatures.iter().position(|it| it.parameters.iter().flatten().count() > commas as usize);
    let active_signature = Some(fitting.unwrap_or(0) as u32);
    (!signatures.is_empty()).then_some(SignatureHelp { signatures, active_signature, active_parameter: Some(commas) })
}
