// Starts `behaviorc lsp`, which does all of the work.

const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @type {LanguageClient | undefined} */
let client;

/** @param {vscode.ExtensionContext} context */
async function activate(context) {
  context.subscriptions.push(
    vscode.commands.registerCommand("behaviorc.restart", restart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("behaviorc") && restart()),
  );
  await restart();
}

async function restart() {
  await deactivate();
  const command = vscode.workspace.getConfiguration("behaviorc").get("path") || "behaviorc";
  const documentSelector = [{ language: "bhv" }, { scheme: "file", pattern: "**/pack.toml" }];
  client = new LanguageClient("behaviorc", { command: String(command), args: ["lsp"] }, { documentSelector });
  try {
    await client.start();
  } catch {
    const message = `Cannot run "${command} lsp". Install behaviorc, or set behaviorc.path to where it is.`;
    vscode.window.showErrorMessage(message, "Open the Setting").then((chosen) => {
      // The path is one on the machine where the files are.
      const page = vscode.env.remoteName ? "openRemoteSettings" : "openSettings";
      if (chosen) vscode.commands.executeCommand(`workbench.action.${page}`, { query: "behaviorc.path" });
    });
  }
}

async function deactivate() {
  if (client?.isRunning()) await client.dispose();
}

module.exports = { activate, deactivate };
