import { spawn } from "node:child_process";
import { Readable, Writable } from "node:stream";
import { client, methods, ndJsonStream, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";

/** The peer: a plain client on the official SDK. `work` gets a function that sends a prompt. */
export async function withSdkSession({ command, args }, onUpdate, work) {
  const agent = spawn(command, args, { stdio: ["pipe", "pipe", "inherit"] });
  const stream = ndJsonStream(Writable.toWeb(agent.stdin), Readable.toWeb(agent.stdout));
  try {
    return await client({ name: "peer" })
      .onNotification(methods.client.session.update, ({ params }) => onUpdate(params.update))
      .connectWith(stream, async (connection) => {
        await connection.request(methods.agent.initialize, { protocolVersion: PROTOCOL_VERSION });
        const { sessionId } = await connection.request(methods.agent.session.new, {
          cwd: process.cwd(),
          mcpServers: [],
        });
        return work((text) =>
          connection.request(methods.agent.session.prompt, {
            sessionId,
            prompt: [{ type: "text", text }],
          }),
        );
      });
  } finally {
    agent.kill();
  }
}
