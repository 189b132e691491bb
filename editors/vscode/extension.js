const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const server = { command: workspace.getConfiguration("abreast").get("path"), args: ["lsp"] };
  // The other stages of GLSL are not abreast's to check.
  const documentSelector = [{ language: "ispc" }, { language: "glsl", pattern: "**/*.comp" }, { language: "wgsl" }];
  client = new LanguageClient("abreast", "abreast", server, { documentSelector });
  return client.start();
};

exports.deactivate = () => client?.stop();
