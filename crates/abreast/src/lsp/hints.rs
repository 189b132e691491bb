//! Inlay hints of what lines cost. They take the optimiser, so a thread of their own makes them.

use std::collections::VecDeque;
use std::sync::mpsc::{self, SendError, Sender};

use lsp_server::{ErrorCode, RequestId, Response};
use lsp_types::{InlayHint, InlayHintLabel, InlayHintTooltip, Position, Range};

use super::analysis::Document;
use super::text::Lines;
use crate::explain::{Mark, marks};

type Request = (RequestId, Document, Range);

pub struct Hints(Sender<Request>);

impl Hints {
    pub fn start(send: impl Fn(Response) + Send + 'static) -> std::io::Result<Hints> {
        let (sender, receiver) = mpsc::channel::<Request>();
        std::thread::Builder::new().spawn(move || {
            let (mut waiting, mut known) = (VecDeque::new(), (String::new(), Vec::new()));
            while let Some((id, document, range)) = waiting.pop_front().or_else(|| receiver.recv().ok()) {
                waiting.extend(receiver.try_iter());
                let source = document.source(&document.text);
                if waiting
                    .iter()
                    .any(|(_, it, _)| it.source("").path() == source.path() && it.version != document.version)
                {
                    send(Response::new_err(id, ErrorCode::ContentModified as i32, "the text has changed".into()));
                    continue;
                }
                // An editor asks again as it scrolls.
                let key = format!("{source:?} {:?}", document.options);
                if known.0 != key {
                    known = (key, hints(&document.text, marks(&source, &document.options).unwrap_or_default()));
                }
                let shown = known
                    .1
                    .iter()
                    .filter(|it: &&InlayHint| (range.start.line..=range.end.line).contains(&it.position.line));
                send(Response::new_ok(id, shown.collect::<Vec<_>>()));
            }
        })?;
        Ok(Hints(sender))
    }

    pub fn ask(&self, id: RequestId, document: Document, range: Range) -> Result<(), SendError<()>> {
        self.0.send((id, document, range)).map_err(|_| SendError(()))
    }
}

fn hints(text: &str, marks: Vec<Mark>) -> Vec<InlayHint> {
    let lines = Lines::of(text);
    let hint = |Mark { line, findings, advice }| InlayHint {
        position: lines.position(text, lines.offset(text, Position::new(line - 1, u32::MAX))),
        label: InlayHintLabel::String(findings),
        tooltip: Some(InlayHintTooltip::String(advice)),
        padding_left: Some(true),
        kind: None,
        text_edits: None,
        padding_right: None,
        data: None,
    };
    marks.into_iter().map(hint).collect()
}
