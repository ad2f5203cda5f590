// Loaded into the product's processes with --import. Each SIGUSR2 makes their wall clock jump to the next offset.
const HOUR_MS = 3_600_000;
const OFFSETS = [0, 2 * HOUR_MS, -2 * HOUR_MS];

const RealDate = Date;
let jumps = 0;
const now = () => RealDate.now() + OFFSETS[jumps % OFFSETS.length];

globalThis.Date = new Proxy(RealDate, {
  construct: (_, args, target) => Reflect.construct(RealDate, args.length > 0 ? args : [now()], target),
  get: (_, name) => (name === 'now' ? now : RealDate[name]),
});

process.on('SIGUSR2', () => (jumps += 1));
