/** For a screen's view. The board page needs them too, so they stand apart from the schemas. */
export const ROW_LIMITS = { usual: 20, most: 100 };
