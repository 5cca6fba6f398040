import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import {
  chmodSync,
  lstatSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  truncateSync,
} from "node:fs";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { join } from "node:path";
import { test } from "node:test";
import { Sandbox } from "../harness/sandbox.js";
import { until } from "../harness/wait.js";
import { assertFailure, Broker, paired, startPi, untilDeferred } from "./support/broker.js";

const bytes = randomBytes(300_000);

/** A file host on loopback. `hits` counts its connections. */
async function startHost(t) {
  const host = { hits: 0, paths: [] };
  const server = createServer((request, response) => {
    host.paths.push(request.url);
    const { pathname, searchParams } = new URL(request.url, host.origin);
    const routes = {
      "/file": () => response.end(bytes),
      "/expired": () => response.writeHead(403).end(),
      "/cut": () =>
        response.writeHead(200, { "content-length": 1000 }).write("half", () => response.destroy()),
      "/stall": () => response.write("start"),
      "/unsized": () => response.write(Buffer.concat([bytes, bytes])),
      "/redirect": () => response.writeHead(302, { location: searchParams.get("to") }).end(),
      "/loop": () => response.writeHead(302, { location: "/loop" }).end(),
    };
    routes[pathname]();
  });
  server.on("connection", () => host.hits++);
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  host.port = server.address().port;
  host.origin = `http://127.0.0.1:${host.port}`;
  return host;
}

const file = (download_url) => ({ file_id: "file-1", download_url });

async function setUp(t, settings = {}) {
  const host = await startHost(t);
  return {
    host,
    ...(await paired(t, { settings: { allowedDownloadOrigins: [host.origin], ...settings } })),
  };
}

test("files are saved by position; one failure leaves the others, and no link is stored", async (t) => {
  const { host, sandbox, pi, chat } = await setUp(t);
  const links = ["/file?sig=SECRET", "/redirect?to=/file", "/expired?sig=SECRET"];
  const reply = await chat("transfer", {
    paths: ["deep/er/a.bin", "~/b.bin", "c.bin"],
    files: links.map((link) => file(host.origin + link)),
  });
  assert.deepEqual(reply.find("files").files, [
    { path: join(sandbox.project, "deep/er/a.bin"), bytes: bytes.length },
    { path: join(sandbox.home, "b.bin"), bytes: bytes.length },
    {
      path: join(sandbox.project, "c.bin"),
      error: `${host.origin} answered 403 Forbidden. The link may have expired.`,
    },
  ]);
  assert.equal(reply.isError, true);
  assert.ok(readFileSync(join(sandbox.home, "b.bin")).equals(bytes));
  assert.deepEqual(readdirSync(sandbox.project), ["deep"]);

  // `call` passes a malformed `files` on to Pi.
  const link = host.origin + links[0];
  for (const files of [link, [link], file(link), [{ url: link }], JSON.stringify([file(link)])]) {
    const calls = [{ name: "transfer", arguments: { paths: ["d.bin"], files } }];
    assert.equal((await chat("call", { calls })).isError, true);
  }

  const journal = join(sandbox.agentDir, "chappie.journal");
  for (const path of [
    (await pi.send("get_state")).sessionFile,
    ...readdirSync(journal).map((name) => join(journal, name)),
  ]) {
    assert.doesNotMatch(sandbox.read(path), /SECRET/);
  }
});

test("a failed, refused or cancelled overwrite leaves the original", async (t) => {
  const { host, sandbox, chat } = await setUp(t, { maxDownloadBytes: 400_000 });
  sandbox.write("kept.txt", "original");
  const overwrite = (link, options) =>
    chat(
      "transfer",
      { paths: ["kept.txt"], files: [file(host.origin + link)], overwrite: true },
      options,
    );
  for (const [link, cause] of [
    ["/expired", /403/],
    ["/cut", /download failed/],
    ["/unsized", /maxDownloadBytes/],
    ["/loop", /redirects more than 5/],
  ]) {
    assertFailure(await overwrite(link), cause);
  }
  assertFailure(
    await chat("transfer", { paths: ["kept.txt"], files: [file(`${host.origin}/file`)] }),
    /already exists/,
  );
  assertFailure(
    await chat("transfer", {
      paths: ["kept.txt"],
      files: ["chat_upload://image_0"],
      overwrite: true,
    }),
    /chat_upload:\/\/image_0.*attach the file again/,
  );
  assertFailure(
    await chat("transfer", { paths: ["a", "b"], files: [file(host.origin)] }),
    /2 `paths` and 1 `files`/,
  );
  assertFailure(
    await chat("transfer", { paths: ["a", "./a"], files: [file(host.origin), file(host.origin)] }),
    /names .\/a twice/,
  );

  const controller = new AbortController();
  const stalled = overwrite("/stall", { signal: controller.signal });
  await until(() => readdirSync(sandbox.project).length === 2);
  controller.abort("User cancelled");
  await assert.rejects(stalled);
  await untilDeferred(chat);
  await until(() => readdirSync(sandbox.project).length === 1);
  assert.equal(sandbox.read("kept.txt"), "original");
});

test("an overwrite keeps the file's mode, and goes through a link", async (t) => {
  const { host, sandbox, chat } = await setUp(t);
  const script = sandbox.write("run.sh", "old");
  chmodSync(script, 0o750);
  symlinkSync("run.sh", join(sandbox.project, "link"));
  await chat("transfer", {
    paths: ["link"],
    files: [file(`${host.origin}/file`)],
    overwrite: true,
  });
  assert.ok(
    readFileSync(script).equals(bytes) && lstatSync(join(sandbox.project, "link")).isSymbolicLink(),
  );
  assert.equal(statSync(script).mode & 0o777, 0o750);
});

test("an origin that is not public HTTPS is never contacted, directly, by redirect or through call", async (t) => {
  const { host, chat } = await setUp(t);
  const inner = await startHost(t);
  for (const [link, cause] of [
    [`${inner.origin}/file`, /not HTTPS/],
    ["file:///dev/null", /not HTTPS/],
    ...["127.0.0.1", "localhost", "0x7f.1", "[::ffff:127.0.0.1]"].map((name) => [
      `https://${name}:${inner.port}/file`,
      /not a public address/,
    ]),
  ]) {
    for (const url of [link, `${host.origin}/redirect?to=${encodeURIComponent(link)}`]) {
      const args = { paths: ["a"], files: [file(url)] };
      assertFailure(await chat("transfer", args), cause);
      assertFailure(await chat("call", { calls: [{ name: "transfer", arguments: args }] }), cause);
    }
  }
  assert.equal(inner.hits, 0);
});

test("an HTTPS download checks the certificate", {
  skip: process.platform !== "linux" && "it needs SSL_CERT_FILE",
}, async (t) => {
  const sandbox = new Sandbox(t);
  const certify = (name) => {
    const request =
      "req -x509 -newkey rsa:2048 -nodes -days 1 -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    const files = ["-subj", `/CN=${name}`, "-keyout", `${name}.key`, "-out", `${name}.pem`];
    execFileSync("openssl", [...request.split(" "), ...files], {
      cwd: sandbox.project,
      stdio: "ignore",
    });
    return { key: sandbox.read(`${name}.key`), cert: sandbox.read(`${name}.pem`) };
  };
  const origins = [];
  for (const name of ["trusted", "stranger"]) {
    const server = createSecureServer(certify(name), (_request, response) => response.end(bytes));
    await once(server.listen(0, "127.0.0.1"), "listening");
    sandbox.onClose(() => server.close());
    origins.push(`https://127.0.0.1:${server.address().port}`);
  }
  sandbox.configure({ bosun: { broker: { allowedDownloadOrigins: origins } } });
  const pi = await startPi(sandbox, [], {
    env: { SSL_CERT_FILE: join(sandbox.project, "trusted.pem") },
  });
  const chat = (await Broker.start(sandbox)).chat("a");
  const { files } = (
    await chat("transfer", { paths: ["a", "b"], files: origins.map(file), sessionId: pi.id })
  ).find("files");
  assert.equal(files[0].bytes, bytes.length, files[0].error);
  assert.match(files[1].error, /invalid peer certificate/);
});

test("a download goes through the proxy that the environment names", async (t) => {
  const [host, proxy] = [await startHost(t), await startHost(t)];
  const sandbox = new Sandbox(t);
  sandbox.configure({ bosun: { broker: { allowedDownloadOrigins: [host.origin] } } });
  const pi = await startPi(sandbox, [], { env: { HTTP_PROXY: proxy.origin } });
  const chat = (await Broker.start(sandbox)).chat("a");
  assert.equal(
    (
      await chat("transfer", {
        paths: ["a"],
        files: [file(`${host.origin}/file`)],
        sessionId: pi.id,
      })
    ).isError,
    false,
  );
  assert.deepEqual([proxy.paths, host.hits], [[`${host.origin}/file`], 0]);
});

test("an export is read on demand from its own session, unless it has changed", async (t) => {
  const { sandbox, broker, pi, chat } = await paired(t);
  const path = sandbox.write("out/re port#1.json", '{"a":1}');
  const reply = await chat("transfer", { paths: ["out/re port#1.json"] });
  const { type, ...link } = reply.parts.at(-1);
  assert.deepEqual([type, reply.find("resources").resources], ["resource_link", [link]]);
  assert.deepEqual(
    [link.name, link.mimeType, link.size],
    ["re port#1.json", "application/json", 7],
  );
  assert.match(
    link.uri,
    new RegExp(`^chappie://session/${pi.id}/file/[0-9a-f-]{36}/re%20port%231\\.json$`),
  );

  await chat("init", { sessionId: (await startPi(sandbox)).id });
  const read = (uri) => broker.client.readResource({ uri });
  assert.equal(atob((await read(link.uri)).contents[0].blob), '{"a":1}');
  await assert.rejects(read(`chappie://session/${pi.id}/file/guess/a`), /has expired/);
  truncateSync(path, 7 << 20);
  const largest = (await chat("transfer", { paths: [path] })).content.at(-1);
  assert.equal(atob((await read(largest.uri)).contents[0].blob).length, 7 << 20);
  truncateSync(path, (7 << 20) + 1);
  await assert.rejects(read(link.uri), /has changed since it was exported/);
  assertFailure(
    await chat("transfer", { paths: [path] }),
    /larger than bosun.broker.maxExportBytes/,
  );
  assertFailure(await chat("transfer", { paths: ["out"] }), /Archive a folder first/);

  const { resourceTemplates } = await broker.client.listResourceTemplates();
  assert.equal(
    resourceTemplates[0].uriTemplate,
    "chappie://session/{sessionId}/{kind}/{id}/{name}",
  );
});
