import { defaultPayloadConverter, type Payload, type PayloadConverter } from '@temporalio/common';

/**
 * The default converter throws on a payload that it cannot read (broken JSON, another SDK's protobuf) before any
 * handler sees it, which wedges the workflow. This one hands the handler `undefined`, to be refused on record.
 */
export const payloadConverter: PayloadConverter = {
  toPayload: (value) => defaultPayloadConverter.toPayload(value),
  fromPayload<Value>(payload: Payload): Value {
    try {
      return defaultPayloadConverter.fromPayload(payload);
    } catch {
      return undefined as Value;
    }
  },
};
