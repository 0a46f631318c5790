import http from 'node:http';
import { expect, test } from 'vitest';
import { behindProxy, hasOpenssl, listen } from '../support/proxy.js';
import { Scene } from './scene.js';

test.runIf(hasOpenssl)('a search of Jira goes through a proxy', async () => {
  const jira = await listen(http.createServer((_, response) => response.end('{"issues":[{"key":"APP-1"}]}')));
  const proxy = await behindProxy(Number(jira.split(':')[1]));
  const batch = new Scene();
  Object.assign(batch.env, proxy.env, { JIRA_URL: proxy.origin, JIRA_TOKEN: 'token' });
  expect(await batch.batch('create', '--jira-project', 'APP')).toMatchObject({ code: 0 });
  expect(batch.tasks).toEqual([{ url: `${proxy.origin}/browse/APP-1` }]);
});
