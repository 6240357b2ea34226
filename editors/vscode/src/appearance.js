// Builds the status-bar item for one line of `proofrun watch --json`.
const ICONS = { PASS: "pass", FAIL: "error", STALE: "history", "NOT RUN": "circle-large-outline" };
const BACKGROUNDS = { FAIL: "statusBarItem.errorBackground", STALE: "statusBarItem.warningBackground" };

/** Keeps a check named $(pass) from being drawn as that icon. */
const escapeIcons = (text) => text.replace(/\$\(/g, "$\u200b(");

function icon(update, unsaved) {
  if (update.checks.some((check) => check.running_since)) return "sync~spin";
  return unsaved.length ? "circle-filled" : (ICONS[update.state] ?? "question");
}

function describe(check) {
  const running = check.running_since ? " (running)" : "";
  return `${check.name}: ${check.status}${running}${check.note ? ` — ${check.note}` : ""}`;
}

/** Builds the item. `unsaved` lists file names. The tooltip is plain text, so no name becomes a link. */
function appearance(update, unsaved) {
  const label = update.summary + (unsaved.length ? " (unsaved)" : "");
  const lines = [
    update.problem,
    ...update.checks.map(describe),
    unsaved.length && `Unsaved, so not checked: ${unsaved.join(", ")}`,
    "Click to run what is stale.",
  ];
  return {
    label,
    text: `$(${icon(update, unsaved)}) ${escapeIcons(label)}`,
    tooltip: escapeIcons(lines.filter(Boolean).join("\n")),
    background: BACKGROUNDS[update.state],
  };
}

module.exports = { appearance };
