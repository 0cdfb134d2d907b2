/** The exit code of a node's process that could not start for that reason. */
export const DATABASE_WAS_DOWN = 75;
