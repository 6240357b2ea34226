vim.api.nvim_create_user_command("ProofRun", function(command)
  require("proofrun").run(command.args)
end, {
  nargs = "?",
  complete = function(typed)
    return require("proofrun").check_names(typed)
  end,
  desc = "Run the named check, or every check that is not PASS",
})
