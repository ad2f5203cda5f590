/** The console's page of what we have no place for, and of the profile that can give it one. */

import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { type Answer, call, may, pageQuery, type Query, queryText, useApi } from '../../console/browser/api.js';
import { ActionForm } from '../../console/browser/forms.js';
import { t } from '../../console/browser/language.js';
import type { Pages } from '../../console/browser/pages.js';
import { Empty, Loaded, MessageLink, Time, timeText } from '../../console/browser/parts.js';
import { Listing } from '../../console/browser/table.js';
import type { profileSchema, savedSchema, unmappedSchema } from '../routes.js';
import { PROFILE_PAGE_TEXTS } from './texts.js';

type Profile = Answer<typeof profileSchema>;

function ProfileText({ profile }: { profile: Profile }): VNode {
  if (!profile) return <Empty text="This site has no profile." />;

  return (
    <>
      <p>{t('Profile {0}, set at {1}', profile.number, timeText(profile.setAt))}</p>
      <pre>{profile.text}</pre>
    </>
  );
}

/** What is typed applies only to the profile that it began from. */
function Editor({ profile, onDone }: { profile: Profile; onDone: () => void }): VNode {
  const [edited, setEdited] = useState<{ text: string; seen: number }>();
  const present = { text: profile?.text ?? '', seen: profile?.number ?? 0 };

  if (!edited) {
    return (
      <button type="button" onClick={() => setEdited(present)}>
        {t('Change the profile')}
      </button>
    );
  }

  const save = async ({ text = '' }: Query): Promise<string> => {
    const { number, changes } = await call<Answer<typeof savedSchema>>('/profile', { ...edited, text }, 'PUT');

    setEdited(undefined);
    return [t('Profile {0} holds from now on.', number), ...changes].join(' ');
  };
  const cancel = (
    <button type="button" onClick={() => setEdited(undefined)}>
      {t('Cancel')}
    </button>
  );

  return (
    <ActionForm submit="Set the profile" send={save} onDone={onDone} beside={cancel} needs="admin">
      <label>
        {t('Add the lines under its own "tags" or "ignore"')}
        <textarea name="text" rows={16} spellcheck={false} defaultValue={edited.text} required />
      </label>
    </ActionForm>
  );
}

function Unmapped(): VNode {
  const profile = useApi<Profile>('/profile', 5000);

  return (
    <>
      <h1>{t('Unmapped')}</h1>
      <p>
        {t('Tags and types of message that the AODB sent and we do not know, and values that we could not read.')}{' '}
        {t("The lines for the profile are a guess from the last message. Check them with the AODB's supplier.")}
      </p>
      <Listing
        from={useApi<Answer<typeof unmappedSchema>>(`/unmapped${queryText(pageQuery())}`, 5000)}
        keyOf={({ path }) => path}
        empty="Everything that the AODB sent had its place."
        columns={{
          Path: ({ path }) => <code>{path}</code>,
          Times: ({ count }) => count,
          Sample: ({ sample }) => sample,
          'Lines for the profile': ({ lines }) => lines && <pre>{lines}</pre>,
          'Last seen': ({ lastSeenAt }) => <Time at={lastSeenAt} />,
          Message: ({ mailboxId, lastSeq }) => mailboxId && <MessageLink id={mailboxId} seq={lastSeq} />,
        }}
      />

      <h2>{t("The site's profile")}</h2>
      <Loaded from={profile}>
        {(present) => (
          <>
            <ProfileText profile={present} />
            {may('admin') && <Editor profile={present} onDone={profile.reload} />}
          </>
        )}
      </Loaded>
      <p>
        {t('An admin changes it here, or with the command:')} <code>msgexchange profile set FILE</code>
      </p>
    </>
  );
}

export const PROFILE_PAGES: Pages = {
  unmapped: { label: 'Unmapped', texts: PROFILE_PAGE_TEXTS, place: 80, view: () => <Unmapped /> },
};
