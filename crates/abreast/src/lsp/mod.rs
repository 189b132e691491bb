//! `abreast lsp`: a language server on standard input and output.

mod analysis;
mod completion;
mod flags;
mod hints;
mod navigation;
mod text;

use std::error::Error;

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self as notice, Notification as _};
use lsp_types::request::{self as ask, Request as _};
use lsp_types::*;
use rustc_hash::FxHashMap;

use self::analysis::{Analysis, Document};
use self::hints::Hints;

pub fn serve() -> Result<(), Box<dyn Error>> {
    let (connection, threads) = Connection::stdio();
    connection.initialize(serde_json::to_value(capabilities())?)?;
    let sender = connection.sender.clone();
    let hints = Hints::start(move |response| _ = sender.send(response.into()))?;
    let mut server = Server { connection, hints, documents: FxHashMap::default(), stale: Vec::new(), indexed: None };
    while let Ok(message) = server.connection.receiver.recv() {
        match message {
            Message::Request(request) if server.connection.handle_shutdown(&request)? => return Ok(()),
            Message::Request(request) => server.request(request)?,
            Message::Notification(it) if it.method == notice::Exit::METHOD => {
                return Err("`exit` came before `shutdown`".into());
            }
            Message::Notification(notification) => _ = server.notification(notification),
            Message::Response(_) => {}
        }
        // Keys that come faster than their checks share one.
        if server.connection.receiver.is_empty() {
            server.publish()?;
        }
    }
    drop(server);
    Ok(threads.join()?)
}

fn capabilities() -> ServerCapabilities {
    let characters = |all: &[&str]| Some(all.iter().map(|it| it.to_string()).collect());
    let (change, save) = (Some(TextDocumentSyncKind::INCREMENTAL), Some(true.into()));
    let sync = TextDocumentSyncOptions { open_close: Some(true), change, save, ..Default::default() };
    ServerCapabilities {
        text_document_sync: Some(sync.into()),
        hover_provider: Some(true.into()),
        definition_provider: Some(OneOf::Left(true)),
        references_provider: Some(OneOf::Left(true)),
        rename_provider: Some(OneOf::Left(true)),
        document_symbol_provider: Some(OneOf::Left(true)),
        inlay_hint_provider: Some(OneOf::Left(true)),
        completion_provider: Some(CompletionOptions { trigger_characters: characters(&["."]), ..Default::default() }),
        signature_help_provider: Some(SignatureHelpOptions {
            trigger_characters: characters(&["(", ","]),
            ..Default::default()
        }),
        ..Default::default()
    }
}

struct Server {
    connection: Connection,
    hints: Hints,
    documents: FxHashMap<Url, Document>,
    /// Those whose diagnostics are out of date.
    stale: Vec<Url>,
    /// The last analysis with an index, until anything changes.
    indexed: Option<(Url, Analysis)>,
}

impl Server {
    /// None if it is malformed, or of no interest.
    fn notification(&mut self, Notification { method, params }: Notification) -> Option<()> {
        self.indexed = None;
        match method.as_str() {
            notice::DidOpenTextDocument::METHOD => {
                let opened = serde_json::from_value::<DidOpenTextDocumentParams>(params).ok()?.text_document;
                self.documents.insert(opened.uri.clone(), Document::new(&opened));
                self.stale.push(opened.uri);
            }
            notice::DidChangeTextDocument::METHOD => {
                let changed: DidChangeTextDocumentParams = serde_json::from_value(params).ok()?;
                let document = self.documents.get_mut(&changed.text_document.uri)?;
                changed.content_changes.iter().for_each(|change| text::apply(&mut document.text, change));
                document.version = changed.text_document.version;
                self.stale.push(changed.text_document.uri);
            }
            // Any file may include the one that was saved.
            notice::DidSaveTextDocument::METHOD => {
                self.documents.values_mut().for_each(Document::read_flags);
                self.stale.extend(self.documents.keys().cloned());
            }
            notice::DidCloseTextDocument::METHOD => {
                let closed = serde_json::from_value::<DidCloseTextDocumentParams>(params).ok()?.text_document;
                self.documents.remove(&closed.uri);
                self.stale.push(closed.uri);
            }
            _ => {}
        }
        Some(())
    }

    fn publish(&mut self) -> Result<(), Box<dyn Error>> {
        self.stale.sort();
        self.stale.dedup();
        for uri in self.stale.drain(..) {
            let document = self.documents.get(&uri);
            let (diagnostics, version) =
                (document.map(Document::diagnostics).unwrap_or_default(), document.map(|it| it.version));
            let params = PublishDiagnosticsParams { uri, diagnostics, version };
            self.connection.sender.send(Notification::new(notice::PublishDiagnostics::METHOD.into(), params).into())?;
        }
        Ok(())
    }

    /// None for a shader, and for a document that is not open.
    fn analysis(&mut self, uri: &Url) -> Option<&Analysis> {
        if self.indexed.as_ref().is_none_or(|(known, _)| known != uri) {
            let document = self.documents.get(uri)?;
            self.indexed = Some((uri.clone(), document.analyse(&document.text, true)?));
        }
        self.indexed.as_ref().map(|(_, analysis)| analysis)
    }

    fn request(&mut self, request: Request) -> Result<(), Box<dyn Error>> {
        let response = match request.method.as_str() {
            ask::HoverRequest::METHOD => answer::<ask::HoverRequest>(request, |it| {
                let at = it.text_document_position_params;
                Ok(self.analysis(&at.text_document.uri).and_then(|it| it.hover(at.position)))
            }),
            ask::GotoDefinition::METHOD => answer::<ask::GotoDefinition>(request, |it| {
                let at = it.text_document_position_params;
                Ok(self.analysis(&at.text_document.uri).and_then(|it| it.definition(at.position)).map(Into::into))
            }),
            ask::References::METHOD => answer::<ask::References>(request, |it| {
                let (at, with_definition) = (it.text_document_position, it.context.include_declaration);
                Ok(self.analysis(&at.text_document.uri).and_then(|it| it.references(at.position, with_definition)))
            }),
            ask::Rename::METHOD => answer::<ask::Rename>(request, |it| {
                let at = it.text_document_position;
                self.analysis(&at.text_document.uri)
                    .map(|analysis| analysis.rename(at.position, &it.new_name))
                    .transpose()
            }),
            ask::DocumentSymbolRequest::METHOD => answer::<ask::DocumentSymbolRequest>(request, |it| {
                Ok(self.analysis(&it.text_document.uri).map(|it| it.symbols().into()))
            }),
            ask::Completion::METHOD => answer::<ask::Completion>(request, |it| {
                let at = it.text_document_position;
                Ok(self
                    .documents
                    .get(&at.text_document.uri)
                    .and_then(|it| completion::complete(it, at.position))
                    .map(Into::into))
            }),
            ask::SignatureHelpRequest::METHOD => answer::<ask::SignatureHelpRequest>(request, |it| {
                let at = it.text_document_position_params;
                Ok(self.analysis(&at.text_document.uri).and_then(|it| completion::signatures(it, at.position)))
            }),
            ask::InlayHintRequest::METHOD => {
                let params = serde_json::from_value::<InlayHintParams>(request.params).ok();
                match params.and_then(|it| Some((self.documents.get(&it.text_document.uri)?, it.range))) {
                    Some((document, range)) => return Ok(self.hints.ask(request.id, document.clone(), range)?),
                    None => Response::new_ok(request.id, ()),
                }
            }
            other => {
                Response::new_err(request.id, ErrorCode::MethodNotFound as i32, format!("`{other}` is not implemented"))
            }
        };
        Ok(self.connection.sender.send(response.into())?)
    }
}

fn answer<R: ask::Request>(request: Request, handle: impl FnOnce(R::Params) -> Result<R::Result, String>) -> Response {
    match serde_json::from_value(request.params).map(handle) {
        Ok(Ok(result)) => Response::new_ok(request.id, result),
        Ok(Err(reason)) => Response::new_err(request.id, ErrorCode::RequestFailed as i32, reason),
        Err(error) => Response::new_err(request.id, ErrorCode::InvalidParams as i32, error.to_string()),
    }
}
