import contentType from 'content-type';
import type { Request } from 'express';
import { excerpt, words } from '../texts/words.js';
import { HttpError } from './errors.js';

/** The charset of a body that must have one of these media types. The default is UTF-8. */
export function charsetOf(request: Request, mediaTypes: readonly string[]): string {
  try {
    const { type, parameters } = contentType.parse((request.get('content-type') ?? '').replace(/[;\s]+$/, ''));
    if (mediaTypes.includes(type)) return new TextDecoder(parameters.charset).encoding;
  } catch {
    // A header that cannot be read, or an unknown charset, gets the same answer as a wrong type.
  }
  const given = excerpt(request.get('content-type') ?? '');
  throw new HttpError(
    'UNSUPPORTED_MEDIA_TYPE',
    words('send {0} in a known charset, not "{1}"', mediaTypes.join(', '), given),
  );
}
