import { exec, execSync } from "node:child_process"

const shell = process.platform === "win32" ? "powershell.exe" : "/bin/sh"

export const Skillbook = async ({ client, directory }) => {
  const sessions = new Map() // By OpenCode's ID: who it is to skillbook, and text that waits for it.

  const call = (event, sent) => {
    const { command, timeout } = settings.hooks[event][0]
    const input = JSON.stringify({ cwd: directory, ...sent })
    return { command, input, options: { cwd: directory, shell, timeout: timeout * 1000 } }
  }

  // Whatever goes wrong gives an empty reply, so that OpenCode goes on.
  const hook = async (event, sent) => {
    try {
      const { command, input, options } = call(event, sent)
      const printed = await new Promise((done) => {
        const child = exec(command, options, (_, stdout) => done(stdout))
        child.stdin.on("error", () => {}).end(input)
      })
      const reply = JSON.parse(printed || "{}")
      if (reply.notice) {
        client.tui.showToast({ body: { message: reply.notice, variant: "info" } }).catch(() => {})
      }
      return reply
    } catch {
      return {}
    }
  }

  // A subagent is a session of its own, with a parent.
  const open = async (id) => {
    const { data } = await client.session.get({ path: { id } }).catch(() => ({}))
    const parent = data?.parentID && (await session(data.parentID))
    const ids = parent ? { ...parent.ids, agent_id: id } : { session_id: id }
    const source = created.has(id) ? "startup" : "resume"
    const { context } = await hook(parent ? "subagent" : "start", { ...ids, source })
    return { ids, waiting: [context] }
  }
  const created = new Set()
  const unended = new Set()
  const session = (id) => sessions.get(id) ?? sessions.set(id, open(id)).get(id)
  const take = ({ waiting }, { context }) =>
    [...waiting.splice(0), context].filter(Boolean).join("\n")

  // It blocks, since a `stop` that overtook the `end` would leave the session waiting.
  const queue = (event, session_id) => {
    try {
      const { command, input, options } = call(event, { session_id })
      execSync(command, { ...options, input, stdio: ["pipe", "ignore", "ignore"] })
    } catch {}
  }

  // OpenCode has no event for the end of a session, and waits for nothing as it exits.
  const end = () => {
    for (const session_id of unended) queue("end", session_id)
    unended.clear()
  }
  process.once("exit", end)

  return {
    dispose: async () => end(),

    event: async ({ event: { type, properties } }) => {
      if (type === "session.created") created.add(properties.info.id)
      if (type !== "session.idle" && type !== "session.compacted") return
      const known = await sessions.get(properties.sessionID)
      if (!known) return
      if (type === "session.compacted") {
        const event = known.ids.agent_id ? "subagent" : "start"
        known.waiting.push((await hook(event, { ...known.ids, source: "compact" })).context)
      } else if (!known.ids.agent_id && unended.has(known.ids.session_id)) {
        queue("stop", known.ids.session_id)
      }
    },

    "chat.message": async ({ sessionID }, { message, parts }) => {
      const known = await session(sessionID)
      unended.add(known.ids.session_id)
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const prompt = typed.map((part) => part.text).join("\n")
      // A subagent's brief is not the person's words.
      const reply = known.ids.agent_id ? {} : await hook("prompt", { ...known.ids, prompt })
      const text = take(known, reply)
      if (text && parts.length) {
        const id = `${parts.at(-1).id}s`
        parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
      }
    },

    "tool.execute.before": async ({ sessionID, tool }, { args }) => {
      const { ids } = await session(sessionID)
      const { denial } = await hook("tool", { ...ids, tool_name: tool, tool_input: args })
      if (denial) throw new Error(denial)
    },

    "tool.execute.after": async ({ sessionID, tool, args }, result) => {
      if (!result) return
      const known = await session(sessionID)
      const { output, content, isError, metadata } = result
      const tool_response = { output, content, isError, exitCode: metadata?.exit }
      const sent = { ...known.ids, tool_name: tool, tool_input: args, tool_response }
      const text = take(known, await hook("result", sent))
      if (text && Array.isArray(content)) content.push({ type: "text", text })
      else if (text) result.output = `${output ?? ""}\n${text}`
    },
  }
}
