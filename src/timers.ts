/**
 * The waits that tests would otherwise sit through, such as a lease running out, are written as `scaled(6000)`. A
 * deadline for a server's answer is not, since a busy test machine answers no sooner.
 */
let scale = 1;

/** Only tests call this, before they load the program. */
export function scaleTimers(factor: number): void {
  scale = factor;
}

export const scaled = (milliseconds: number): number => Math.round(milliseconds * scale);
