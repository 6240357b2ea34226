-- Runs one `proofrun watch --json` for each project, and restarts it whenever it ends.
local M = {}

local FIRST_RETRY_MS, LAST_RETRY_MS = 500, 30000
local watches = {}

local function unknown(problem)
  return { state = "unknown", summary = "unknown", problem = problem, checks = {} }
end

local function show(watch, update)
  watch.update = update
  vim.cmd("redrawstatus!")
  vim.api.nvim_exec_autocmds("User", { pattern = "ProofRunUpdate", modeline = false })
end

local function start(project, watch)
  if watches[project] ~= watch then
    return
  end
  local pending, complaint = "", ""

  local function retry(problem)
    watch.job = nil
    if watches[project] == watch and vim.v.exiting == vim.NIL then
      vim.defer_fn(function()
        start(project, watch)
      end, watch.retry_ms)
      watch.retry_ms = math.min(2 * watch.retry_ms, LAST_RETRY_MS)
      show(watch, unknown(problem))
    end
  end

  local function take(line)
    local parsed, update = pcall(vim.json.decode, line, { luanil = { object = true } })
    if parsed and type(update) == "table" and update.summary then
      watch.retry_ms = FIRST_RETRY_MS
      show(watch, update)
    else
      show(watch, unknown("`proofrun watch` printed something that is not a status"))
    end
  end

  local started, job = pcall(vim.fn.jobstart, { M.executable(), "watch", "--json" }, {
    cwd = project,
    stdin = "null",
    on_stdout = function(_, pieces)
      pieces[1] = pending .. pieces[1]
      pending = table.remove(pieces)
      if #pieces > 0 then
        take(pieces[#pieces])
      end
    end,
    on_stderr = function(_, pieces)
      complaint = (complaint .. table.concat(pieces, "\n")):sub(-2000)
    end,
    on_exit = function()
      retry(complaint ~= "" and vim.trim(complaint) or "`proofrun watch` ended")
    end,
  })
  if started and job > 0 then
    watch.job = job
  else
    retry("cannot start " .. M.executable() .. "; put it on PATH or set g:proofrun_executable")
  end
end

function M.executable()
  return vim.g.proofrun_executable or "proofrun"
end

--- Returns the latest update for `project`. The first call starts watching it.
function M.latest(project)
  if not watches[project] then
    local watch = { update = unknown("no answer yet"), retry_ms = FIRST_RETRY_MS }
    watches[project] = watch
    vim.schedule(function() -- not in the middle of a redraw
      start(project, watch)
    end)
  end
  return watches[project].update
end

--- Stops watching each project that is not a key of `wanted`.
function M.keep_only(wanted)
  for project, watch in pairs(watches) do
    if not wanted[project] then
      watches[project] = nil
      if watch.job then
        vim.fn.jobstop(watch.job)
      end
    end
  end
end

return M
