import { expect } from 'vitest';
import { playDemo } from '../../support/demo.js';
import { eventually } from '../../support/eventually.js';
import { test } from '../../support/fixtures.js';

test("the demo's cut-over goes from a survey to a profile, which holds once it is live", async ({ historyUrl: _ }) => {
  const { web, output } = await playDemo('--cut-over');

  expect(output).toMatch(/survey --draft-profile.*FLTR\/SECU.*survey --profile.*profile set.*takeover --yes/s);
  expect(output).toMatch(/Profile 1 holds from now on.\n +declared: .*SECU.*\n +statuses mapped: CX=cancelled/);

  await eventually(async () => {
    const flights = Object.values<any>(await web.flights());
    expect(flights.filter(({ SECU }) => SECU)).not.toEqual([]);
  });
});
