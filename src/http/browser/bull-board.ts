/**
 * Runs in Bull Board's page. When that cannot load the queues, it says that there are none, or keeps its old figures.
 * It has no hook for this, so we watch its calls, and put the cause in place of the page until one succeeds again.
 */
const LOAD_LIMIT_MS = 12_000;

const notice = Object.assign(document.createElement('p'), { id: 'unreadable', hidden: true });
notice.setAttribute('role', 'alert');

// The page's base address is `/admin/queues/`.
const toConsole = Object.assign(document.createElement('a'), {
  href: '..',
  textContent: '打开控制台 Open the console',
});

document.body.prepend(notice);

function causeOf({ responseText }: XMLHttpRequest): string {
  const noAnswer = '服务没有应答 / the service does not answer';

  try {
    return (JSON.parse(responseText) as { error?: string }).error ?? noAnswer;
  } catch {
    return noAnswer;
  }
}

function watch(call: XMLHttpRequest): void {
  // Bull Board sets a limit of none after it has opened the call.
  call.addEventListener('loadstart', () => (call.timeout = LOAD_LIMIT_MS));

  call.addEventListener('loadend', () => {
    notice.hidden = call.status === 200;
    if (notice.hidden) return;

    notice.replaceChildren(`无法读取队列 / The queues cannot be read\n${causeOf(call)}\n`, toConsole);
  });
}

window.XMLHttpRequest = class extends XMLHttpRequest {
  override open(method: string, url: string | URL): void {
    if (/\/api\/queues(\?|$)/.test(String(url))) watch(this);
    super.open(method, url);
  }
};
