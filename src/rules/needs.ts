/** The roles of people and the scopes of programs. The console's script asks the same function as the service. */

export const ACCOUNT_ROLES = ['viewer', 'operator', 'admin'] as const;
export const SCOPES = ['rows', 'flights', 'post', 'metrics'] as const;

export type AccountRole = (typeof ACCOUNT_ROLES)[number];
export type Scope = (typeof SCOPES)[number];
export type Grant = AccountRole | Scope;

/** Every route states one. Roles count below `/admin`, and scopes elsewhere. */
export type Need = Grant | 'nothing';

const INCLUDED: Partial<Record<Grant, readonly Grant[]>> = {
  operator: ['viewer'],
  admin: ['operator', 'viewer'],
  flights: ['rows'],
};

export const isRole = (need: Need): need is AccountRole => ACCOUNT_ROLES.some((role) => role === need);

export function meets(grants: readonly Grant[], need: Grant): boolean {
  return grants.some((grant) => grant === need || INCLUDED[grant]?.includes(need));
}
