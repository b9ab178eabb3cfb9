import { parentPort, workerData } from 'node:worker_threads';
import { findPattern } from '../../core/patterns.ts';

parentPort?.postMessage(findPattern(workerData.pattern, workerData.text));
