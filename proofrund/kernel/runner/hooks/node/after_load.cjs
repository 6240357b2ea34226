// Hands a runner's own modules to a hook as they load.
"use strict";
const Module = require("module");

// Calls `then` with the first module whose file matches. The wrapper then steps aside, if it can, so that
// it is in no stack trace of the project's code.
module.exports = (pattern, then) => {
  let isDone = false;
  const compile = Module.prototype._compile;
  Module.prototype._compile = function wrapper(source, file, ...rest) {
    const isWanted = !isDone && pattern.test(file);
    const result = compile.call(this, source, file, ...rest);
    if (isWanted) {
      isDone = true;
      try {
        then(this);
      } catch (_) {
        // The runner has changed, and is judged by its exit code.
      }
    }
    if (isDone && Module.prototype._compile === wrapper) Module.prototype._compile = compile;
    return result;
  };
};
