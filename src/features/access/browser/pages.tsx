/** The page on which an admin manages accounts and tokens. */

import type { VNode } from 'preact';
import { ACCOUNT_ROLES, type AccountRole, SCOPES, type Scope } from '../../../rules/needs.js';
import { type Answer, call, type Query, queryText, urlOf, useApi } from '../../console/browser/api.js';
import { Action, ActionForm, choicesOf, Field } from '../../console/browser/forms.js';
import { type Text, t } from '../../console/browser/language.js';
import type { Pages } from '../../console/browser/pages.js';
import { Loaded, Time, withNote } from '../../console/browser/parts.js';
import { Table } from '../../console/browser/table.js';
import type { accountsSchema, madePasswordSchema, madeTokenSchema, tokensSchema } from '../routes/management.js';
import { OwnAccount } from './own-account.js';
import type { OwnSession } from './session.js';
import { shownOnce } from './shown-once.js';
import { ACCESS_PAGE_TEXTS } from './texts.js';

type Account = Answer<typeof accountsSchema>[number];
type Token = Answer<typeof tokensSchema>[number];
type MadePassword = Answer<typeof madePasswordSchema>;

const SCOPE_TEXTS: Record<Scope, Text> = {
  rows: 'boards and screens',
  flights: 'those, and whole flights',
  post: 'sending messages and requests',
  metrics: 'monitoring',
};

const passwordOf = (name: string, { password }: MadePassword): VNode =>
  shownOnce(t('Give {0} this password, and have them change it. It is shown only now:', name), password);

const nameOf = ({ name }: { name: string }): VNode => <a href={urlOf(`/actions${queryText({ who: name })}`)}>{name}</a>;

const lastSeen = (at: string | null, from: string | null): VNode | string =>
  at ? withNote(<Time at={at} />, from) : t('never');

function AccountActions({ name, role, hasSecondFactor, onDone }: Account & { onDone: () => void }): VNode {
  const path = `/accounts/${encodeURIComponent(name)}`;
  const change = (body: object): Promise<MadePassword> => call(path, body, 'PUT');

  const roleButton = (other: AccountRole): VNode => (
    <Action
      key={other}
      label={t('Make {0}', t(other))}
      confirm={t('Make {0} {1}? They must sign in again.', name, t(other))}
      run={() => change({ role: other }).then(() => t('{0} is now {1}.', name, t(other)))}
      onDone={onDone}
    />
  );

  return (
    <>
      {ACCOUNT_ROLES.filter((each) => each !== role).map(roleButton)}
      <Action
        label={t('Reset the password')}
        confirm={t('Reset the password of {0}? The present one stops working.', name)}
        run={() => change({ resetPassword: true }).then((made) => passwordOf(name, made))}
      />
      {hasSecondFactor && (
        <Action
          label={t('Remove the second factor')}
          confirm={t('Remove the second factor of {0}? Be sure that it is they who ask.', name)}
          run={() => change({ removeSecondFactor: true }).then(() => t('{0} can enrol a new second factor.', name))}
          onDone={onDone}
        />
      )}
      <Action
        label={t('Remove it')}
        confirm={t('Remove the account {0}? What it did stays in Actions.', name)}
        run={() => call(path, {}, 'DELETE').then(() => t('{0} is removed.', name))}
        onDone={onDone}
      />
    </>
  );
}

function Accounts(): VNode {
  const accounts = useApi<Account[]>('/accounts', 5000);
  const own = useApi<OwnSession>('/session', 5000).data;

  const add = async ({ name = '', role }: Query, form: HTMLFormElement): Promise<VNode> => {
    const made = await call<MadePassword>('/accounts', { name, role });

    form.reset();
    return passwordOf(name, made);
  };

  // An admin who reset their own password here would be signed out before they could read it.
  const actionsOf = (account: Account): VNode =>
    account.name === own?.name ? (
      <a href={urlOf('/account')}>{t('Your account')}</a>
    ) : (
      <AccountActions {...account} onDone={accounts.reload} />
    );

  return (
    <section>
      <h2>{t('Accounts')}</h2>
      <p>
        {t(
          "A viewer changes nothing. An operator does the day's work. An admin also manages this page and the profile.",
        )}
      </p>
      <ActionForm submit="Add the account" send={add} onDone={accounts.reload} needs="admin">
        <Field label="Name" name="name" type="text" autocomplete="off" required />
        <Field label="Role" name="role" choices={choicesOf(ACCOUNT_ROLES)} required />
      </ActionForm>
      <Loaded from={accounts}>
        {(rows) => (
          <Table
            rows={rows}
            keyOf={({ name }) => name}
            empty="There are none."
            columns={{
              Name: nameOf,
              Role: ({ role }) => t(role),
              'Second factor': ({ hasSecondFactor }) => t(hasSecondFactor ? 'yes' : 'no'),
              'Last sign-in': ({ signedInAt, signedInFrom }) => lastSeen(signedInAt, signedInFrom),
              '': actionsOf,
            }}
          />
        )}
      </Loaded>
    </section>
  );
}

function Tokens(): VNode {
  const tokens = useApi<Token[]>('/tokens', 5000);

  const add = async ({ name = '', ...ticked }: Query, form: HTMLFormElement): Promise<VNode> => {
    const scopes = Object.keys(ticked);
    if (scopes.length === 0) throw new Error(t('tick at least one scope'));

    const { token } = await call<Answer<typeof madeTokenSchema>>('/tokens', { name, scopes });
    form.reset();
    return shownOnce(t('Copy the token {0}. It is shown only now:', name), token);
  };

  const removal = ({ name }: Token): VNode => (
    <Action
      label={t('Remove it')}
      confirm={t('Remove the token {0}? Whatever still uses it is cut off.', name)}
      run={() => call(`/tokens/${encodeURIComponent(name)}`, {}, 'DELETE').then(() => t('{0} is removed.', name))}
      onDone={tokens.reload}
    />
  );

  return (
    <section>
      <h2>{t('Tokens')}</h2>
      <p>
        {t(
          'To replace a token with no gap, add a new one, move its programs over, and remove the old one once it is no longer used.',
        )}
      </p>
      <ActionForm submit="Add the token" send={add} onDone={tokens.reload} needs="admin">
        <Field label="Name" name="name" type="text" autocomplete="off" required />
        {SCOPES.map((scope) => (
          <label key={scope} class="tick">
            <input type="checkbox" name={scope} /> <code>{scope}</code> {t(SCOPE_TEXTS[scope])}
          </label>
        ))}
      </ActionForm>
      <Loaded from={tokens}>
        {(rows) => (
          <Table
            rows={rows}
            keyOf={({ name }) => name}
            empty="There are none."
            columns={{
              Name: nameOf,
              Scopes: ({ scopes }) => <code>{scopes.join(', ')}</code>,
              Made: ({ createdAt }) => <Time at={createdAt} />,
              'Last used': ({ usedAt, usedFrom }) => lastSeen(usedAt, usedFrom),
              '': removal,
            }}
          />
        )}
      </Loaded>
    </section>
  );
}

export const ACCESS_PAGES: Pages = {
  access: {
    label: 'Access',
    texts: ACCESS_PAGE_TEXTS,
    place: 95,
    needs: 'admin',
    view: () => (
      <>
        <h1>{t('Accounts and tokens')}</h1>
        <Accounts />
        <Tokens />
      </>
    ),
  },
  account: { label: 'Your account', view: () => <OwnAccount /> },
};
