// Shows the status of the active file's project. It displays what the daemon says and decides nothing.
const path = require("node:path");
const vscode = require("vscode");
const { appearance } = require("./appearance");
const { isInWorktree, placeOf } = require("./places");
const { Runs } = require("./runs");
const { Watch } = require("./watch");

const { commands, window, workspace } = vscode;

function executable() {
  const chosen = workspace.getConfiguration("proofrun").get("executable");
  // A relative path is refused, because it would run a file that the workspace supplies.
  return chosen && (path.isAbsolute(chosen) || chosen === path.basename(chosen)) ? chosen : "proofrun";
}

/** Returns the place to show. A file outside the workspace is ignored, since it was never trusted. */
function activePlace(previous) {
  const uri = (window.activeTextEditor?.document ?? window.activeNotebookEditor?.notebook)?.uri;
  if (uri?.scheme === "file" && workspace.getWorkspaceFolder(uri)) return placeOf(path.dirname(uri.fsPath));
  const folders = (workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath);
  return [...(previous ? [previous.project] : []), ...folders].map(placeOf).find(Boolean);
}

function unsavedFiles(place) {
  // Tabs include custom editors, and restored ones whose documents are not loaded yet.
  const tabs = window.tabGroups.all.flatMap((group) => group.tabs);
  const files = [...workspace.textDocuments, ...workspace.notebookDocuments, ...tabs]
    .filter((open) => open.isDirty)
    .map((open) => open.uri ?? open.input?.uri)
    .filter((uri) => ["file", "untitled"].includes(uri?.scheme) && path.isAbsolute(uri.fsPath))
    .filter((uri) => isInWorktree(uri.fsPath, place))
    .map((uri) => workspace.asRelativePath(uri.fsPath));
  return [...new Set(files)];
}

function activate(context) {
  const item = window.createStatusBarItem("status", vscode.StatusBarAlignment.Left);
  Object.assign(item, { name: "ProofRun", command: "proofrun.runStale" });
  const output = window.createOutputChannel("ProofRun");
  const runs = new Runs(output);
  let place, watch;

  function draw() {
    if (!watch?.update.summary) return item.hide();
    const { label, text, tooltip, background } = appearance(watch.update, unsavedFiles(place));
    Object.assign(item, { text, tooltip, backgroundColor: background && new vscode.ThemeColor(background) });
    item.accessibilityInformation = { label: `ProofRun: ${label}`, role: "button" };
    item.show();
  }

  function follow(previous) {
    place = activePlace(previous);
    if (place?.project !== watch?.project || executable() !== watch?.executable) {
      watch?.dispose();
      watch = place && new Watch(executable(), place.project, draw);
    }
    draw();
  }

  function runStale() {
    follow(place);
    if (place) runs.start(executable(), place.project);
    else window.showWarningMessage("ProofRun: open a folder that is in a git repository.");
  }

  context.subscriptions.push(
    { dispose: () => watch?.dispose() },
    { dispose: () => runs.stop() },
    item,
    output,
    commands.registerCommand("proofrun.runStale", runStale),
    commands.registerCommand("proofrun.stop", () => runs.stop()),
    commands.registerCommand("proofrun.showOutput", () => output.show(true)),
    workspace.onDidChangeWorkspaceFolders(() => follow()),
    ...[
      window.onDidChangeActiveTextEditor,
      window.onDidChangeActiveNotebookEditor,
      window.onDidChangeWindowState,
      workspace.onDidChangeConfiguration,
      workspace.onDidSaveTextDocument,
    ].map((event) => event(() => follow(place))),
    ...[window.tabGroups.onDidChangeTabs, workspace.onDidChangeTextDocument, workspace.onDidCloseTextDocument].map(
      (event) => event(draw),
    ),
  );
  follow();
}

module.exports = { activate };
