/** The store that a test has unless it names others. */
export const TEST_TENANT = { id: 'test-store', name: 'Test store', timeZone: 'UTC' } as const;
