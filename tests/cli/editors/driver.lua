-- Evaluates each line of stdin as Lua, and answers with a line of JSON.
local pending = ""
vim.fn.stdioopen({
  on_stdin = function(channel, pieces)
    pieces[1] = pending .. pieces[1]
    pending = table.remove(pieces)
    for _, line in ipairs(pieces) do
      local ok, value = pcall(loadstring("return " .. line))
      local reply = { ok = ok, value = value, error = vim.v.errmsg }
      vim.fn.chansend(channel, vim.json.encode(reply) .. "\n")
    end
  end,
})
