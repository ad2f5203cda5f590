#!/usr/bin/env node
import { setFlagsFromString } from 'node:v8';

// After Node 22, the space for new objects grows so far that a process no longer fits in 512 MB. Its limit cannot be set
// once Node runs, so its growth is stopped. That must come first, since loading the program is enough to make it grow.
if (Number.parseInt(process.versions.node, 10) > 22) setFlagsFromString('--semi-space-growth-factor=1');

await import('./program.js');
