// cogway's plugin for OpenCode. It tells the adapter what ACP leaves out: what each call to the model used,
// and why one failed. It also carries the user's set-up over to the agent that a job runs as.

const tell = (kind, news) => {
  const message = { jsonrpc: "2.0", method: "_cogway/news", params: { kind, ...news } }
  process.stdout.write(JSON.stringify(message) + "\n")
}

// Each tool's patterns with their actions, from tables of rules. The last pattern that fits decides.
const byTool = (...tables) => {
  const tools = new Map()
  for (const [tool, rule] of tables.flatMap((table) => Object.entries(table ?? {}))) {
    const patterns = typeof rule === "string" ? [["*", rule]] : Object.entries(rule)
    tools.set(tool, [...(tools.get(tool) ?? []), ...patterns])
  }
  return tools
}

// A pattern that comes twice belongs in its later place, where an object would leave it in the earlier.
const ruleOf = (patterns) =>
  Object.fromEntries(patterns.filter(([pattern], at) => patterns.findLastIndex(([other]) => other === pattern) === at))

// The user's denials stand. What they allow is still for cogway's rules to judge.
const asking = (patterns) => patterns.map(([pattern, action]) => [pattern, action === "allow" ? "ask" : action])

// OpenCode passes each answer about a permission to a server of its own. On a busy machine that server can close a kept
// connection just as it is used. OpenCode drops the error, and the turn waits for ever.
const keepNoConnectionTo = ({ origin }) => {
  const send = globalThis.fetch
  const fresh = (request, options) =>
    send(request, request.url?.startsWith(`${origin}/`) ? { ...options, keepalive: false } : options)
  globalThis.fetch = Object.assign(fresh, send)
}

export const Cogway = async ({ serverUrl }) => {
  keepNoConnectionTo(serverUrl)
  let window = 0
  return {
    async config(config) {
      const { cogway, build } = config.agent
      const permission = { ...cogway.permission }
      for (const [tool, patterns] of byTool(config.permission, build?.permission)) {
        const ours = cogway.permission[tool]
        const denies = patterns.some(([, action]) => action === "deny")
        if (ours === "ask") permission[tool] = ruleOf([["*", "ask"], ...asking(patterns)])
        // A plain name that cogway leaves out is a tool that needs no leave, such as `read`.
        else if (ours === undefined && denies && tool !== "*")
          permission[tool] = ruleOf(/^[a-z]+$/.test(tool) ? patterns : asking(patterns))
      }
      config.agent.cogway = { ...build, ...cogway, name: "cogway", disable: false, permission }
      // A denial has to end the turn, for its reason to follow as the next message.
      config.experimental = { ...config.experimental, continue_loop_on_deny: false }
      tell("loaded", { model: config.model })
    },

    async "chat.params"({ agent, model }) {
      if (agent === "cogway") window = model.limit.context
    },

    async event({ event: { type, properties } }) {
      const { part, status, error } = properties
      if (type === "message.part.updated" && part.type === "step-finish") {
        const { input, output, reasoning, cache } = part.tokens
        const tokens = { input: input + cache.read + cache.write, cached_input: cache.read, output: output + reasoning }
        tell("step", { cost: part.cost, window, ...tokens })
      } else if (type === "session.status" && status.type === "retry") {
        tell("retry", { message: status.message, now: Date.now(), next: Math.round(status.next) })
      } else if (type === "session.error") {
        tell("failure", { status: error?.data?.statusCode })
      }
    },
  }
}
