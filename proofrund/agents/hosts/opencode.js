// Written by `proofrun hook install`. Delete this line to keep your own edits.
// Sends the start and the end of each turn to ProofRun, and sends the agent back if ProofRun objects.
import { spawn } from "node:child_process"

const COMMAND = ["proofrun", "hook", "opencode"]
const TIMEOUT_SECONDS = 60
const GUARDS_WRITES = false
const WRITE_TOOLS = ["write", "edit", "multiedit", "patch", "apply_patch"]

const textOf = (parts) => parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n")
const unchecked = (error) => ({ systemMessage: `ProofRun: nothing was checked: ${error.message}` })

// Resolves to ProofRun's reply. A failure blocks nothing.
const ask = (event) =>
  new Promise((resolve) => {
    const options = { cwd: event.cwd, stdio: ["pipe", "pipe", "ignore"], timeout: TIMEOUT_SECONDS * 1000 }
    const child = spawn(COMMAND[0], COMMAND.slice(1), options)
    let printed = ""
    child.on("error", (error) => resolve(unchecked(error)))
    child.on("close", (code, signal) => {
      try {
        if (code !== 0) throw new Error(`the hook ended with ${signal ?? code}`)
        resolve(JSON.parse(printed || "{}"))
      } catch (error) {
        resolve(unchecked(error))
      }
    })
    child.stdout.setEncoding("utf8").on("data", (text) => (printed += text))
    child.stdin.on("error", () => {}) // "close" reports it
    child.stdin.end(JSON.stringify(event))
  }).catch(unchecked)

export const ProofRun = async ({ client, directory }) => {
  const sessions = new Map() // only the user's own: a worker's result is returned before it can be sent back
  const endings = new Set()

  // `opencode run` stops printing at the first ending, so what follows goes to standard error.
  const isHeadless = process.argv.includes("run")
  const print = (text) => isHeadless && process.stderr.write(`${text}\n`)

  const tell = async (message) => {
    if (!message) return
    print(message)
    await client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {})
  }

  const endTurn = async (id, session) => {
    for (let isRetry = false; ; isRetry = true) {
      const last = (await client.session.messages({ path: { id }, query: { limit: 1 } })).data?.at(-1)
      // opencode may report one ending twice. An aborted or failed turn is never blocked.
      if (last?.info.role !== "assistant" || last.info.error || last.info.id === session.judged) return
      if (!last.info.finish || last.info.finish === "tool-calls") return // the user refused a tool
      session.judged = last.info.id
      const text = textOf(last.parts)
      if (isRetry) print(text)
      const reply = await ask({
        hook_event_name: "Stop",
        session_id: id,
        cwd: directory,
        stop_hook_active: isRetry,
        last_assistant_message: text,
      })
      await tell(reply.systemMessage)
      if (reply.decision !== "block") return
      print(reply.reason)
      session.block = reply.reason
      const { agent, model, variant } = session.prompt
      const parts = [{ type: "text", text: reply.reason }]
      await client.session.prompt({ path: { id }, body: { agent, model, variant, parts } })
    }
  }

  const guardWrite = async ({ tool, sessionID }, { args }) => {
    if (!WRITE_TOOLS.includes(tool)) return
    const call = { tool_name: tool, tool_input: args }
    const reply = await ask({ hook_event_name: "PreToolUse", session_id: sessionID, cwd: directory, ...call })
    await tell(reply.systemMessage)
    const refusal = reply.hookSpecificOutput?.permissionDecisionReason
    if (refusal) throw new Error(refusal)
  }

  return {
    ...(GUARDS_WRITES && { "tool.execute.before": guardWrite }),

    "chat.message": async ({ sessionID: id, variant }, { message, parts }) => {
      const prompt = textOf(parts)
      if (!sessions.has(id)) {
        if ((await client.session.get({ path: { id } })).data?.parentID) return
        sessions.set(id, { ending: Promise.resolve() })
      }
      const session = sessions.get(id)
      if (prompt === session.block) return
      session.prompt = { agent: message.agent, model: message.model, variant }
      const reply = await ask({ hook_event_name: "UserPromptSubmit", session_id: id, cwd: directory, prompt })
      session.context = reply.hookSpecificOutput?.additionalContext
      await tell(reply.systemMessage)
    },

    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const context = sessions.get(sessionID)?.context
      if (context) system.push(context)
    },

    event: async ({ event }) => {
      const id = event.properties?.sessionID
      const session = event.type === "session.idle" && sessions.get(id)
      if (!session) return
      const ending = session.ending
        .then(() => endTurn(id, session))
        .catch((error) => tell(unchecked(error).systemMessage))
        .finally(() => endings.delete(ending))
      endings.add((session.ending = ending))
    },

    // opencode does not wait for `event`, but it waits for this before it exits.
    dispose: async () => {
      while (endings.size) await Promise.all(endings)
    },
  }
}
