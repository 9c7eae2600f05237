// Stands between an app and Azurite, and can be cut.
import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";

export type Outage = "refuses" | "resets" | "hangs";

export async function startStorageProxy(connectionString: string) {
  const sockets = new Set<Socket>();
  let outage: Outage | undefined;
  const proxy = { connectionString, connectionCount: 0, cut, restore };

  function track(socket: Socket) {
    sockets.add(socket.on("error", () => {}).on("close", () => sockets.delete(socket)));
    return socket;
  }
  function accept(client: Socket, port: number) {
    proxy.connectionCount++;
    track(client);
    if (outage === "resets") return void client.once("data", () => client.resetAndDestroy());
    if (outage === "hangs") return void client.resume();
    const storage = track(connect(port, "127.0.0.1"));
    client.pipe(storage).pipe(client);
    client.on("close", () => storage.destroy());
  }

  const listeners = [];
  for (const [address, port] of connectionString.matchAll(/127\.0\.0\.1:(\d+)\//g)) {
    const server = createServer({ noDelay: true }, (client) => accept(client, Number(port)));
    await once(server.listen(0, "127.0.0.1"), "listening");
    listeners.push({ server, port: server.address().port });
    proxy.connectionString = proxy.connectionString.replace(address, `127.0.0.1:${server.address().port}/`);
  }

  function cut(kind: Outage) {
    outage = kind;
    if (kind === "refuses") for (const { server } of listeners) server.close();
    // A connection that has gone silent stays so, also when storage is back.
    for (const socket of sockets) {
      if (kind === "hangs") socket.unpipe().resume();
      else socket.destroy();
    }
  }
  async function restore() {
    outage = undefined;
    for (const { server, port } of listeners)
      if (!server.listening) await once(server.listen(port, "127.0.0.1"), "listening");
  }
  onTestFinished(() => cut("refuses"));
  return proxy;
}
