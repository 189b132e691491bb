//! The language server, driven over its standard input.

use std::io::BufReader;
use std::process::{Child, ChildStdout, Stdio};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::support::Folder;

const KERNEL: &str = "\
#include \"body.isph\"
// Weighs a body.
float weigh(Body body, uniform float scale) { return /* é𝄞 */ body.mass * scale; }
export void tally(uniform Body bodies[], uniform int bins[], uniform int count) {
    foreach (i = 0 ... count) {
        int bin = sqrt(weigh(bodies[i], SCALE));
        bins[bin] += 1;
    }
}
";

struct Client {
    child: Child,
    output: BufReader<ChildStdout>,
    uri: String,
    text: String,
    _folder: Folder,
}

impl Client {
    fn start() -> Client {
        let folder = Folder::with(&[("my headers/body.isph", "struct Body { float mass; int tag; };\n")]);
        let command = "ispc -DSCALE=2 -I '../my headers' --target=sse2,avx2 -o k.o ../k.ispc";
        let entry = json!([{"directory": folder.path("build"), "file": "../k.ispc", "command": command}]);
        folder.write("build/compile_commands.json", entry.to_string());
        let mut child =
            folder.command("exec abreast lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (output, uri) =
            (BufReader::new(child.stdout.take().unwrap()), format!("file://{}", folder.path("k.ispc").display()));
        let mut client = Client { child, output, uri, text: String::new(), _folder: folder };
        client.ask("initialize", json!({"capabilities": {}}));
        client.tell("initialized", json!({}));
        client
    }

    fn tell(&mut self, method: &str, params: Value) {
        Message::from(Notification::new(method.into(), params)).write(self.child.stdin.as_mut().unwrap()).unwrap();
    }

    /// The result, or the message of the error.
    fn ask(&mut self, method: &str, params: Value) -> Value {
        Message::from(Request::new(1.into(), method.into(), params)).write(self.child.stdin.as_mut().unwrap()).unwrap();
        let Some(Message::Response(response)) = Message::read(&mut self.output).unwrap() else {
            panic!("no answer to {method}")
        };
        response.error.map(|it| it.message.into()).or(response.result).unwrap_or_default()
    }

    fn diagnostics(&mut self) -> Value {
        let Some(Message::Notification(it)) = Message::read(&mut self.output).unwrap() else {
            panic!("no diagnostics")
        };
        it.params["diagnostics"].clone()
    }

    fn open(&mut self, text: &str) -> Value {
        self.text = text.into();
        self.tell(
            "textDocument/didOpen",
            json!({"textDocument": {"uri": self.uri, "languageId": "", "version": 1, "text": text}}),
        );
        self.diagnostics()
    }

    /// Asks about the place just after some text.
    fn after(&mut self, before: &str, method: &str, mut params: Value) -> Value {
        let before = &self.text[..self.text.find(before).unwrap() + before.len()];
        let character = before.rsplit('\n').next().unwrap().encode_utf16().count();
        params["position"] = json!({"line": before.matches('\n').count(), "character": character});
        params["textDocument"] = json!({"uri": self.uri});
        self.ask(&format!("textDocument/{method}"), params)
    }

    fn hints(&mut self) -> String {
        let range = json!({"start": {"line": 0, "character": 0}, "end": {"line": 99, "character": 0}});
        let hints = self.after("", "inlayHint", json!({"range": range}));
        hints.as_array().unwrap().iter().map(|it| format!("{} {}\n", it["position"]["line"], it["label"])).collect()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

#[track_caller]
fn assert_has(answer: impl ToString, parts: &[&str]) {
    let answer = answer.to_string();
    assert!(parts.iter().all(|it| answer.contains(it)), "{answer}");
}

#[test]
fn it_answers_about_a_file_with_the_flags_of_its_build() {
    let mut client = Client::start();
    let diagnostics = client.open(KERNEL);
    assert_eq!(
        (diagnostics.as_array().unwrap().len(), &diagnostics[0]["range"]["start"]["line"]),
        (1, &json!(6)),
        "{diagnostics}"
    );
    assert_has(client.after("int bi", "hover", json!({})), &["uniform int32 *", "bins"]);
    assert_has(client.after("body.ma", "hover", json!({})), &["varying float mass"]);
    assert_has(client.after("sqrt(wei", "hover", json!({})), &["uniform float scale", "Weighs a body."]);
    assert_has(client.after("= sq", "hover", json!({})), &["varying float sqrt(", "root"]);
    assert_has(client.after("body.ma", "definition", json!({})), &["my%20headers/body.isph", r#""character":20"#]);
    let references = client.after("* sca", "references", json!({"context": {"includeDeclaration": false}}));
    assert_eq!(references[0]["range"]["start"], json!({"line": 2, "character": 75}));
    let edits = client.after("bins[bi", "rename", json!({"newName": "slot"}));
    assert_eq!(edits["changes"][&client.uri].as_array().unwrap().len(), 2);
    assert_has(client.after("bins[bi", "rename", json!({"newName": "bins"})), &["already has a meaning"]);
    assert_has(client.after("= sq", "rename", json!({"newName": "root"})), &["part of the language"]);
    assert_has(client.after("bodies[i], ", "signatureHelp", json!({})), &["weigh(", r#""activeParameter":1"#]);
    assert_eq!(client.after("", "documentSymbol", json!({})).as_array().unwrap().len(), 2);
    assert_has(client.hints(), &["6 \"gather, scatter\""]);

    client.ask("shutdown", Value::Null);
    client.tell("exit", Value::Null);
    assert!(client.child.wait().unwrap().success());
}

#[test]
fn it_follows_edits_and_completes_an_unfinished_line() {
    let mut client = Client::start();
    client.open(KERNEL);
    let range = json!({"start": {"line": 6, "character": 8}, "end": {"line": 6, "character": 99}});
    let changes = json!([{"range": range, "text": "bins[bodies[i]."}]);
    client.tell(
        "textDocument/didChange",
        json!({"textDocument": {"uri": client.uri, "version": 2}, "contentChanges": changes}),
    );
    assert_eq!(client.diagnostics()[0]["severity"], 1);
    client.text = KERNEL.replace("bins[bin] += 1;", "bins[bodies[i].");
    let labels = |items: Value| {
        Vec::from_iter(items.as_array().unwrap().iter().map(|it| it["label"].as_str().unwrap().to_owned()))
    };
    assert_eq!(labels(client.after("bins[bodies[i].", "completion", json!({}))), ["mass", "tag"]);
    let names = labels(client.after("int bin = sq", "completion", json!({})));
    let has = |name: &str| names.iter().any(|it| it == name);
    assert!(has("bodies") && has("weigh") && has("sqrt") && has("foreach") && !has("scale"), "{names:?}");
    assert_has(client.after("body.ma", "hover", json!({})), &["float mass"]);
}

#[test]
fn shaders_get_errors_and_hints() {
    let mut client = Client::start();
    let glsl = "#version 450\nlayout(local_size_x = 8) in;\nlayout(binding = 0) buffer A { uint a[]; };\n\
        void main() { a[a[gl_GlobalInvocationID.x]] = 1; }\n";
    let wgsl = "@group(0) @binding(0) var<storage, read_write> a: array<u32>;\n@compute @workgroup_size(8)\n\
        fn main(@builtin(global_invocation_id) id: vec3u) {\na[a[id.x]] = 1; }\n";
    for (extension, text) in [("comp", glsl), ("wgsl", wgsl)] {
        client.uri = format!("file:///shader.{extension}");
        assert_eq!(client.open(&text.replace("= 1", "= b"))[0]["range"]["start"]["line"], 3);
        assert_eq!(client.open(text), json!([]));
        assert_has(client.hints(), &["3 \"", "scatter"]);
    }
}

#[test]
fn every_prefix_of_a_file_gets_answers() {
    let (mut client, whole) = (Client::start(), include_str!("../../../../benches/kernels/ray_spheres.ispc"));
    let stride = std::env::var("STRIDE").map_or(7, |it| it.parse().unwrap());
    for (end, _) in whole.char_indices().step_by(stride) {
        assert!(client.open(&whole[..end]).is_array());
        assert!(client.after(&whole[..end], "completion", json!({})).is_array());
        for method in ["hover", "signatureHelp", "definition"] {
            assert!(!client.after(&whole[..end], method, json!({})).is_string());
        }
    }
}
