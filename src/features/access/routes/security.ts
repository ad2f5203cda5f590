/** The credentials, as OpenAPI describes them. */
import type { Settings } from '../../../config.js';
import type { Guard } from '../../../http/callers.js';
import { type Grant, isRole } from '../../../rules/needs.js';
import { openedBy } from '../rules/admission.js';
import { cookieNameOf } from '../sessions.js';

export function describeSecurity(settings: Settings): Pick<Guard, 'securityOf' | 'securitySchemes'> {
  /** Each choice lists the role or the scope that it must have. An empty choice means that a call needs no credentials. */
  const securityOf = (need: Grant): object[] => {
    const choices: object[] = isRole(need) ? [{ session: [need] }, { admin: [] }] : [{ api: [need] }];

    if (need === 'rows') choices.push({ displayInQuery: [need] });
    if (openedBy(isRole(need) ? 'admin' : 'api', settings)) choices.push({});
    return choices;
  };

  const securitySchemes = {
    api: {
      type: 'http',
      scheme: 'bearer',
      description:
        'A token with this scope. flights includes rows. API_TOKEN has every scope, and DISPLAY_TOKEN has rows.',
    },
    displayInQuery: { type: 'apiKey', in: 'query', name: 'token', description: 'A token with the scope rows alone' },
    session: {
      type: 'apiKey',
      in: 'cookie',
      name: cookieNameOf(settings),
      description: 'A session with this role, or a higher one: viewer, operator, admin',
    },
    admin: { type: 'http', scheme: 'basic', description: 'admin, and ADMIN_PASSWORD. It has the role admin.' },
  };
  return { securityOf, securitySchemes };
}
