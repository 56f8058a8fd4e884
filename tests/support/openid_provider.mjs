// Runs `oidc-provider`, a certified OpenID provider, with a form that asks only who you are.
// Its one argument is JSON: the host to listen on, the client, and the people. It prints its issuer once it listens.

import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";

const FORM = '<!doctype html><title>Provider</title><form method="post"><input name="who"></form>';

const { host, client, people } = JSON.parse(process.argv[2]);
const server = createServer().listen(0, host);
await once(server, "listening");
const issuer = `http://${host}:${server.address().port}`;

const provider = new Provider(issuer, {
  clients: [client],
  pkce: { required: () => true },
  claims: { profile: ["name"], email: ["email"], groups: ["groups"] },
  conformIdTokenClaims: false,
  features: { devInteractions: { enabled: false } },
  findAccount(_, sub) {
    const { userinfo, ...inToken } = people[sub];
    return { accountId: sub, claims: (use) => ({ sub, ...inToken, ...(use === "userinfo" && userinfo) }) };
  },
});
const answerProtocol = provider.callback();

server.on("request", async (request, response) => {
  if (!request.url.startsWith("/interaction/")) return answerProtocol(request, response);
  if (request.method === "GET") return response.setHeader("Content-Type", "text/html").end(FORM);
  const accountId = new URLSearchParams(await text(request)).get("who");
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  await provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
});
console.log(`The issuer is ${issuer}`);
