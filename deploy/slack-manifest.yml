display_information:
  name: Postbag
  description: Answers from your mail, with the mails that prove them. Also a daily brief, watches and drafts.
features:
  app_home:
    home_tab_enabled: true
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  bot_user:
    display_name: Postbag
    always_online: true
  slash_commands:
    - command: /postbag
      description: Ask your mail a question. Only you see the answer.
      usage_hint: a question, or help
oauth_config:
  scopes:
    bot:
      - app_mentions:read
      - channels:read # to tell whether a channel is shared outside the company
      - chat:write
      - commands
      - files:write # to send a person a document, a draft or the original of a mail
      - groups:read # as channels:read, for a private channel
      - im:history
      - im:write # to find, after a crash, whether a brief has been sent
      - reactions:read
      - users:read
      - users:read.email
settings:
  event_subscriptions:
    bot_events:
      - app_home_opened
      - app_mention
      - message.im
      - reaction_added
      - reaction_removed
      - user_change
  interactivity:
    is_enabled: true
  socket_mode_enabled: true
  org_deploy_enabled: false
  token_rotation_enabled: false
