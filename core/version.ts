/** The version in package.json, which a workflow cannot read. All processes of an installation have to be of one version. */
export const VERSION = '0.4.0-dev';
