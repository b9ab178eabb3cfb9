import { z } from 'zod';
import { exactText } from './fields.ts';

/** The names and values for `{{params.NAME}}`. */
export const params = z.record(z.string(), z.union([exactText, z.number(), z.boolean()]));
export type Params = z.output<typeof params>;
