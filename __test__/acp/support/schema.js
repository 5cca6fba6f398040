import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv2020 } from "ajv/dist/2020.js";
import { modules } from "../../harness/sandbox.js";

const schema = JSON.parse(
  readFileSync(join(modules, "@agentclientprotocol/sdk/schema/v1/schema.json"), "utf8"),
);
const ajv = new Ajv2020({ strict: false, validateFormats: false }).addSchema(schema, "acp");

/** A response does not name its method, so each is known by a field. */
const RESPONSES = {
  outcome: "RequestPermissionResponse",
  action: "CreateElicitationResponse",
  content: "ReadTextFileResponse",
  terminalId: "CreateTerminalResponse",
  output: "TerminalOutputResponse",
  exitCode: "WaitForTerminalExitResponse",
};

/**
 * Checks a frame that we sent against ACP's own schema. The schema's root takes anything as an
 * extension message, so each payload is checked against the definition for its method.
 */
export function assertValidFrame({ jsonrpc, method, params, result, error }) {
  assert.equal(jsonrpc, "2.0");
  if (method === "session/set_model") {
    // It left the schema before version 1 was stable, and agents still use it.
    assert.deepEqual(Object.keys(params), ["sessionId", "modelId"]);
  } else if (method) {
    const isParams = ([name, definition]) =>
      definition["x-method"] === method && !name.endsWith("Response");
    assertMatches(Object.entries(schema.$defs).find(isParams)[0], params);
  } else if (error) {
    assertMatches("Error", error);
  } else {
    const field = Object.keys(RESPONSES).find((field) => field in result);
    assertMatches(RESPONSES[field] ?? "WriteTextFileResponse", result);
  }
}

function assertMatches(definition, value) {
  const validate = ajv.getSchema(`acp#/$defs/${definition}`);
  assert.ok(validate(value), `Not a ${definition}: ${ajv.errorsText(validate.errors)}`);
}
