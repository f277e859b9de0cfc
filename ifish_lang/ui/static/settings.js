// The user's language and colours. They are cookies, since all other storage belongs to one port, and each start has another.

const LONGEST_SECONDS = 400 * 86400;  // Browsers keep a cookie no longer.

export const setting = (name) => document.cookie.match(`(?:^|; )ifish-${name}=([\\w-]+)`)?.[1];

export function saveSetting(name, value) {
  document.cookie = `ifish-${name}=${value}; max-age=${LONGEST_SECONDS}; path=/; samesite=strict`;
}
