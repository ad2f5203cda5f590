/** The `worker` formation of a Heroku app. */
import { z } from 'zod';

const TIMEOUT_MS = 8000;

const formationSchema = z.object({ quantity: z.int() });

export interface FormationReply {
  workers: number;
  /** How many calls the account has left. It regains some 75 a minute. */
  callsLeft: number;
}

export class Heroku {
  readonly #url: string;

  constructor(
    apiUrl: string,
    app: string,
    private readonly token: string,
  ) {
    this.#url = `${apiUrl.replace(/\/$/, '')}/apps/${encodeURIComponent(app)}/formation/worker`;
  }

  read(): Promise<FormationReply> {
    return this.#call({ method: 'GET' });
  }

  scale(quantity: number): Promise<FormationReply> {
    return this.#call({ method: 'PATCH', body: JSON.stringify({ quantity }) });
  }

  async #call(request: RequestInit): Promise<FormationReply> {
    const headers = {
      accept: 'application/vnd.heroku+json; version=3',
      authorization: `Bearer ${this.token}`,
      'content-type': 'application/json',
    };
    const response = await fetch(this.#url, {
      ...request,
      headers,
      redirect: 'error',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`Heroku answered ${response.status}`);

    return {
      workers: formationSchema.parse(JSON.parse(text)).quantity,
      callsLeft: Number(response.headers.get('ratelimit-remaining') ?? Infinity),
    };
  }
}
