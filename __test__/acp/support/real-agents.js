import { join } from "node:path";
import { modules } from "../../harness/sandbox.js";

/** Makes the real agents `acp/codex` and `acp/pi`, both on `llm`. */
export function installAgents(sandbox, llm) {
  // In its default mode, Codex has its own LLM review each MCP call.
  const codex = { ...realAgents["codex-acp"].install(sandbox, llm), mode: "workspace-write" };
  sandbox.configure({ acp: { agents: { codex, pi: realAgents["pi-acp"].install(sandbox, llm) } } });
}

/**
 * Real agents from npm, each with a home of its own and a scripted LLM as its only service.
 * `shell` is the call by which its LLM runs a command.
 */
export const realAgents = {
  "pi-acp": {
    shell: (command) => ({ tool: "bash", input: { command } }),
    install(sandbox, llm) {
      const home = join(sandbox.root, "pi-acp-home");
      sandbox.write(join(home, ".pi/agent/models.json"), llm.piModels());
      sandbox.write(join(home, ".pi/agent/settings.json"), {
        defaultProvider: "scripted",
        defaultModel: "one",
      });
      return { command: "pi-acp", env: { HOME: home, PI_OFFLINE: "1" } };
    },
  },

  "codex-acp": {
    shell: (cmd) => ({ tool: "exec_command", input: { cmd } }),
    install(sandbox, llm) {
      const home = join(sandbox.root, "codex-home");
      const config = [
        'model = "one"',
        'model_provider = "scripted"',
        `model_providers.scripted = { name = "scripted", base_url = "${llm.url}/v1", wire_api = "responses", env_key = "SCRIPTED_KEY" }`,
        // The rest keeps it from calling anything else.
        `chatgpt_base_url = "${llm.url}/unused/"`,
        "check_for_update_on_startup = false",
        'cli_auth_credentials_store = "file"',
        'web_search = "disabled"',
        "analytics.enabled = false",
        "feedback.enabled = false",
        'otel = { exporter = "none", metrics_exporter = "none" }',
        "features = { apps = false, plugins = false, remote_models = false, remote_plugin = false }",
      ];
      sandbox.write(join(home, ".codex/config.toml"), config.join("\n"));
      const command = join(modules, ".bin/codex-acp");
      return { command, env: { HOME: home, SCRIPTED_KEY: "unused", NO_BROWSER: "1" } };
    },
  },
};
