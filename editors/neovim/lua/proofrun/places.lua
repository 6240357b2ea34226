-- Finds the project and worktree that a buffer belongs to.
local uv = vim.uv or vim.loop
local M = {}

-- Cached, because a status line is drawn at every keystroke.
local places, real_paths = {}, {}

local function parent(path)
  return vim.fn.fnamemodify(path, ":h")
end

local function real(path)
  real_paths[path] = real_paths[path] or vim.fn.resolve(path)
  return real_paths[path]
end

local function locate(folder)
  local project
  while true do
    project = project or uv.fs_lstat(folder .. "/.proofrun.yml") and folder
    if uv.fs_stat(folder .. "/.git") then
      return { project = project or folder, worktree = folder }
    elseif parent(folder) == folder then
      return false
    end
    folder = parent(folder)
  end
end

local function file_of(buffer)
  local name = vim.api.nvim_buf_get_name(buffer)
  return vim.bo[buffer].buftype == "" and vim.startswith(name, "/") and name
end

--- Returns `{ project, worktree }`, or nil outside a repository. A buffer with no file uses the cwd.
function M.of(buffer)
  local file = file_of(buffer)
  local start = real(vim.b[buffer].proofrun_project or file and parent(file) or vim.fn.getcwd())
  if places[start] == nil then
    places[start] = locate(start)
  end
  return places[start] or nil
end

--- True if any file in the worktree is unsaved. A check may depend on files outside its config's folder.
function M.has_unsaved(place)
  for _, info in ipairs(vim.fn.getbufinfo({ bufmodified = 1 })) do
    local file = file_of(info.bufnr)
    local path = file and real(file) or ""
    if vim.startswith(path, place.worktree .. "/") and not vim.startswith(path, place.worktree .. "/.git/") then
      return true
    end
  end
  return false
end

function M.forget()
  places, real_paths = {}, {}
end

return M
