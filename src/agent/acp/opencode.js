// cogway's plugin for OpenCode. It tells the adapter what ACP leaves out: what each call to the model used,
// and why one failed. It also carries the user's set-up over to the agent that a job runs as.

const tell = (kind, news) => {
  const message = { jsonrpc: "2.0", method: "_cogway/news", params: { kind, ...news } }
  process.stdout.write(JSON.stringify(message) + "\n")
}

// The user's denials stand. What they allow is still for cogway's rules to judge.
const asking = (rule) => {
  if (typeof rule === "string") return rule === "allow" ? "ask" : rule
  const patterns = Object.entries(rule).map(([pattern, action]) => [pattern, asking(action)])
  return { "*": "ask", ...Object.fromEntries(patterns) }
}

export const Cogway = async () => {
  let window = 0
  return {
    async config(config) {
      const { cogway, build } = config.agent
      const permission = { ...cogway.permission }
      for (const [tool, rule] of Object.entries({ ...config.permission, ...build?.permission })) {
        const ours = cogway.permission[tool]
        if (ours === "ask") permission[tool] = asking(rule)
        else if (ours === undefined && rule === "deny" && tool !== "*") permission[tool] = rule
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
