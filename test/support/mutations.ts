import { Aodb } from '../../src/sandbox/aodb/aodb.js';
import { Dice } from '../../src/sandbox/aodb/dice.js';

const SPLINTERS = [
  `\0|\u0001|\uFFFF|\uFEFF|🛫|${'🛫'.repeat(150)}|\\u0000|\r|"|'|<|>|&|]]>|--|:|${'9'.repeat(40)}`,
  '&#0;|&#xD800;|&#x10FFFF;|&#13;|&x;|<![CDATA[<&]]>|<!-- c -->|<?p "?>|<!DOCTYPE a>| a="1"| __proto__="1"',
  '<__proto__>1</__proto__>|<constructor/>|<toString>1</toString>|<a:/>|<FLID>2</FLID>|<FDEL/>|<MAID>1</MAID>|<SCHD/>',
].flatMap((line) => line.split('|'));

/** The simulator's messages, each damaged in a few seeded ways. It starts with a good snapshot, so that some apply. */
export function* mutatedMessages(seed: number, count: number): Generator<string> {
  const dice = new Dice(seed);
  const aodb = new Aodb({ seed, flights: 12, day: '2060-03-01' });
  const originals = [
    ...aodb.nextDay(),
    ...['AIRL', 'RSTA', 'COUL'].map((code) => aodb.referenceList(code, 'DNLD')),
    aodb.error('1', 'RQFD'),
  ];
  yield originals[0];

  for (let made = 0; made < count; made += 1) {
    let xml = dice.pick(dice.chance(25) ? originals.filter((each) => !each.includes('<FLOP>')) : originals);

    for (let left = dice.between(1, 2); left > 0; left -= 1) {
      const anywhere = dice.between(0, xml.length);
      const at = dice.chance(70) ? xml.indexOf('>', anywhere) + 1 : anywhere;
      const [head, tail] = [xml.slice(0, at), xml.slice(at)];

      xml = dice.pick([
        () => head + dice.pick(SPLINTERS) + tail,
        () => head + tail.replace(/^[^<]*/, dice.pick(SPLINTERS)),
        () => head + tail.replace(/<(\w+)[^>]*>.*?<\/\1>/s, dice.pick(['', '$&$&'])),
        () => head + tail.slice(dice.between(1, 30)),
      ])();
    }
    yield xml.toWellFormed();
  }
}
