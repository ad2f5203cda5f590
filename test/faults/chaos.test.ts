import { expect } from 'vitest';
import { buildWithout } from '../chaos/broken.js';
import { runChaos } from '../chaos/chaos.js';
import { test } from '../support/fixtures.js';

test('a short chaos run passes', { timeout: 240_000 }, async ({ sandbox, realKafka: _ }) => {
  await expect(runChaos(sandbox, { seed: 1, rounds: 2, flights: 200, say: console.log })).resolves.toBeUndefined();
});

test('the chaos run fails when late rows are not put in their place', async ({ sandbox, realKafka: _ }) => {
  const cli = await buildWithout('late-rows');

  await expect(runChaos(sandbox, { seed: 1, rounds: 0, flights: 400, cli, say: () => {} })).rejects.toThrow(
    /Redis differs/,
  );
});
