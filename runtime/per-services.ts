/**
 * State that a feature keeps between calls, such as a cache. The returned function gives the state of one `Services`,
 * and creates it at the first use. A module's own variable would be shared by all the services of a process.
 */
export function perServices<State>(create: () => State): (services: object) => State {
  const states = new WeakMap<object, State>();
  return (services) => {
    const state = states.get(services) ?? create();
    states.set(services, state);
    return state;
  };
}
