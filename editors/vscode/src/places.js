// Finds the project and worktree that a file belongs to.
const fs = require("node:fs");
const path = require("node:path");

/** Resolves links, even where the end of the path does not exist yet. */
function real(file) {
  try {
    return fs.realpathSync.native(file);
  } catch {
    const parent = path.dirname(file);
    return parent === file ? file : path.join(real(parent), path.basename(file));
  }
}

/** Returns `{project, worktree}`, or undefined outside a repository. */
function placeOf(start) {
  let project;
  for (let folder = real(start); ; folder = path.dirname(folder)) {
    if (fs.existsSync(path.join(folder, ".proofrun.yml"))) project ??= folder;
    if (fs.existsSync(path.join(folder, ".git"))) return { project: project ?? folder, worktree: folder };
    if (folder === path.dirname(folder)) return undefined;
  }
}

/** True for any file in the worktree, since a check may depend on files outside its config's folder. */
function isInWorktree(file, { worktree }) {
  const [first] = path.relative(worktree, real(file)).split(path.sep);
  return first !== ".." && first !== ".git";
}

module.exports = { placeOf, isInWorktree };
