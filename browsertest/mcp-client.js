// Measures a benchmark through gotoll mcp, proves the patch on standard input, and prints the results for e2e's test.
import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const client = new Client({ name: "test", version: "1" });
await client.connect(new StdioClientTransport({ command: "gotoll", args: ["mcp"], env: process.env }));
await client.listTools(); // from now on, the client holds each result to its tool's schema

let progress = 0;
async function call(name, args) {
  const options = { onprogress: () => progress++, resetTimeoutOnProgress: true };
  const result = await client.callTool({ name, arguments: args }, undefined, options);
  return result.structuredContent ?? result.content;
}

const workload = ["test", "-bench", process.argv[2], "."];
const measured = await call("measure", { workload });
const proved = await call("prove", { workload, patch: readFileSync(0, "utf8") });
await client.close();
console.log(JSON.stringify({ measured, proved, progress }));
