display_information:
  name: Postbag
  description: Ask your mail archive a question, and get the answer with the mails that prove it.
features:
  app_home:
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  bot_user:
    display_name: Postbag
    always_online: true
oauth_config:
  scopes:
    bot:
      - chat:write
      - im:history
      - reactions:read
      - users:read
      - users:read.email
settings:
  event_subscriptions:
    bot_events:
      - message.im
      - reaction_added
      - reaction_removed
  socket_mode_enabled: true
  org_deploy_enabled: false
  token_rotation_enabled: false
