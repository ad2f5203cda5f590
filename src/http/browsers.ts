/** The build checks the pages against these. 109 is the last for Windows 7, and displays are often older still. */
export const OLDEST_CHROMIUM = { console: 109, board: 90 } as const;
