import { CATEGORY_BY_CODE, type Category } from './categories.js';

export type ReferenceAction = 'list' | 'put' | 'delete';

/** What a message is, going by its `TYPE` and `STYP` alone. */
type MessageKind =
  | { is: 'snapshot' | 'adft' | 'flop' | 'fdel' | 'error' | 'unsupported' }
  | { is: 'reference'; category: Category; action: ReferenceAction };

function referenceAction(category: Category, subtype: string): ReferenceAction | undefined {
  if (subtype === 'DNLD' || subtype === 'RESP') return 'list';
  if (subtype === 'DEL') return 'delete';

  return subtype === 'ADD' || subtype === 'UPD' || category.status ? 'put' : undefined;
}

export function kindOf(type: string, subtype: string): MessageKind {
  if (type === 'FDEL' || (type === 'FLOP' && subtype === 'FDEL')) return { is: 'fdel' };
  if (type === 'FLOP') return { is: 'flop' };
  if (type === 'ADFT' || (type === 'SCHD' && subtype === 'ADFT')) return { is: 'adft' };
  if (type === 'SCHD' && (subtype === 'DNLD' || subtype === 'RESP')) return { is: 'snapshot' };
  if (type === 'EROR') return { is: 'error' };

  const category = CATEGORY_BY_CODE.get(type);
  const action = category && referenceAction(category, subtype);

  return category && action ? { is: 'reference', category, action } : { is: 'unsupported' };
}
