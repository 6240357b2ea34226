-- Shows the output of `proofrun watch --json` in a status line. It decides no status itself.
local places = require("proofrun.places")
local watch = require("proofrun.watch")
local M = {}

local HIGHLIGHTS = { PASS = "ProofRunPass", FAIL = "ProofRunFail", STALE = "ProofRunStale" }

--- Returns the last line of `proofrun watch --json` plus `unsaved`, or nil outside a repository.
function M.status(buffer)
  local place = places.of(buffer or 0)
  return place and vim.tbl_extend("force", watch.latest(place.project), { unsaved = places.has_unsaved(place) })
end

--- Returns plain text such as "PASS (unsaved)", or "" where there are no checks.
function M.text(buffer)
  local status = M.status(buffer)
  if not status or status.summary == "" then
    return ""
  end
  return status.summary:gsub("%c", " ") .. (status.unsaved and " (unsaved)" or "")
end

--- Returns the text with % escaped, for `%{%...%}` and status line plugins.
function M.statusline(buffer)
  return (M.text(buffer):gsub("%%", "%%%%"))
end

--- Returns the name of a highlight group for the state.
function M.highlight(buffer)
  local status = M.status(buffer)
  local is_clean = status and not (status.unsaved and status.state == "PASS")
  return is_clean and HIGHLIGHTS[status.state] or "ProofRunUnknown"
end

function M.check_names(prefix)
  local status, names = M.status(), {}
  for _, check in ipairs(status and status.checks or {}) do
    if vim.startswith(check.name, prefix) then
      table.insert(names, check.name)
    end
  end
  return names
end

--- Runs one check, or with no name all that are not PASS, in a terminal split.
function M.run(name)
  local place = places.of(0)
  if not place then
    return vim.notify("ProofRun: this buffer is not in a git repository", vim.log.levels.ERROR)
  elseif vim.fn.executable(watch.executable()) == 0 then
    return vim.notify("ProofRun: put proofrun on PATH or set g:proofrun_executable", vim.log.levels.ERROR)
  end
  -- Unlike `run NAME`, --only takes any name, such as `--help`.
  local option = (name or "") == "" and "--stale" or '--only="' .. name:gsub('"', '""') .. '"'
  vim.cmd("botright 12new")
  vim.b.proofrun_project = place.project
  vim.bo.bufhidden = "wipe"
  vim.fn.termopen({ watch.executable(), "run-all", option }, { cwd = place.project })
  vim.cmd("normal! G") -- so that the window follows the output
  vim.cmd("wincmd p")
end

local function drop_unused_watches()
  local wanted = {}
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    local place = vim.api.nvim_buf_is_loaded(buffer) and places.of(buffer)
    if place then
      wanted[place.project] = true
    end
  end
  watch.keep_only(wanted)
end

local function link_highlights()
  vim.cmd([[
    highlight default ProofRunPass ctermfg=Green guifg=#3fa34d
    highlight default link ProofRunFail DiagnosticError
    highlight default link ProofRunStale DiagnosticWarn
    highlight default link ProofRunUnknown DiagnosticInfo
  ]])
end

local group = vim.api.nvim_create_augroup("proofrun", {})
local function on(events, callback)
  vim.api.nvim_create_autocmd(events, { group = group, callback = callback })
end

on({ "BufEnter", "BufWritePost", "FocusGained", "ShellCmdPost" }, places.forget)
on("BufUnload", function()
  vim.schedule(drop_unused_watches)
end)
on("ColorScheme", link_highlights)
-- Neovim redraws only the status line of the buffer that changed, but "(unsaved)" applies to the others too.
on("BufModifiedSet", function()
  vim.cmd("redrawstatus!")
end)
link_highlights()

return M
